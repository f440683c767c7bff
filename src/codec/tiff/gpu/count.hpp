#pragma once

// Stages 3 and 4: the sums of floats, and the counts of all samples.

#include <cstring>

#include "codec/rows/gpu/counters.hpp"
#include "codec/tiff/gpu/samples.hpp"
#include "core/float_sums.hpp"
#include "core/nodata.hpp"
#include "device/descriptors.hpp"

namespace histo::tiff {

constexpr uint32_t kFloatExponent = 0x7F800000;

HISTO_SHARED float float_of(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

HISTO_SHARED bool is_counted(const FloatRules& rules, uint32_t bits) {
  bool counted = (bits & kFloatExponent) != kFloatExponent;
  if (rules.has_nodata) counted &= !matches_nodata(float_of(bits), rules.nodata);
  for (uint32_t i = 0; i < rules.ignored_count; ++i) counted &= float_of(bits) != rules.ignored[i];
  return counted;
}

// Each share's sums come back on their own and are added in order, so every run gives the same moments.
struct SumFloats {
  static constexpr const char* kName = "kernel TIFF float sums";
  static constexpr Split kSplit = kFloatShares;

  struct Shared {
    FloatSums sums[kTeamSize];
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    const Target& target = job.head.target;
    if (team.any(target.is_rejected(memory))) return;
    team.each([&](uint32_t thread) {
      FloatSums sums{};
      ChannelReader<uint32_t>(job, memory, share).for_each(thread, [&](uint32_t bits) {
        if (!is_counted(job.floats, bits)) {
          ++sums.ignored;
        } else if ((bits & kFloatExponent) == 0 && (bits & ~kFloatSign) != 0) {
          target.reject(memory);  // the sketch keeps more of a subnormal than its key does
        } else {
          sums.add(float_of(bits));
        }
      });
      shared.sums[thread] = sums;
    });
    team.scan(shared.sums);
    team.one([&] {
      auto* all = reinterpret_cast<FloatSums*>(memory.results + target.sums);
      all[job.first_sum_share * job.map.counted.channels + share] = shared.sums[kTeamSize - 1];
    });
  }
};

struct CountSamples {
  static constexpr const char* kName = "kernel TIFF count";
  static constexpr Split kSplit = kCountShares;

  union Shared {
    uint32_t bytes[kByteBins];
    CounterCache cache;
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    const Target target = job.head.target;
    if (target.is_rejected(memory)) return;
    if (job.sample_bytes == 1) return count_bytes(team, job, {job, memory, share}, memory, shared);
    team.each([&](uint32_t thread) { shared.cache.clear(thread); });
    team.each([&](uint32_t thread) {
      const auto count = [&](uint32_t key) { shared.cache.count(team, key, target, memory); };
      if (job.sample_bytes == 2) {
        const ChannelReader<uint16_t> reader(job, memory, share);
        const uint32_t flipped = reader.channel() << 16 | job.sign;
        reader.for_each(thread, [&](uint32_t value) { count(value ^ flipped); });
      } else {
        count_floats(job, {job, memory, share}, thread, memory, count);
      }
    });
    team.each([&](uint32_t thread) { shared.cache.flush(team, thread, target, memory); });
  }

 private:
  template <typename Team>
  HISTO_SHARED static void count_bytes(const Team& team, const Job& job, const ChannelReader<uint8_t>& reader,
                                       const Memory& memory, Shared& shared) {
    team.each([&](uint32_t value) { shared.bytes[value] = 0; });
    team.each([&](uint32_t thread) {
      reader.for_each(thread, [&](uint32_t value) { team.add(shared.bytes[value], 1U); });
    });
    team.each([&](uint32_t value) {
      add_bytes(team, job.map, reader.channel(), value ^ job.sign, shared.bytes[value], job.head.target,
                memory);
    });
  }

  template <typename Count>
  HISTO_SHARED static void count_floats(const Job& job, const ChannelReader<uint32_t>& reader,
                                        uint32_t thread, const Memory& memory, Count count) {
    const auto* edges = reinterpret_cast<const double*>(memory.payload);
    const uint32_t edge_count = job.floats.edge_count;
    const uint32_t first_key = reader.channel() * (kFloatKeys + (edge_count == 0 ? 0 : edge_count + 1));
    reader.for_each(thread, [&](uint32_t bits) {
      if (!is_counted(job.floats, bits)) return;
      count(first_key + float_key(bits));
      if (edge_count == 0) return;
      // As EvenBins::slot_of: the last bin includes its upper edge.
      const double value = float_of(bits);
      const uint32_t slot = partition_point(edge_count - 1, [&](unsigned i) { return edges[i] <= value; });
      count(first_key + kFloatKeys + (value > edges[edge_count - 1] ? edge_count : slot));
    });
  }
};

}  // namespace histo::tiff
