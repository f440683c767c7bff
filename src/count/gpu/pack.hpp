#pragma once

// The last stage. It packs an image's table, so that only the bins that are not empty come back, in the form
// that a store keeps. It can add them to a pool too, and then the host need never look at a bin.

#include "core/packed_bins.hpp"
#include "count/gpu/floats.hpp"

namespace histo {

// The bins that a row leaves out.
struct KeysLeftOut {
  static constexpr uint32_t kMost = 4;

  uint32_t count;
  uint32_t keys[kMost];

  HISTO_SHARED bool has(uint32_t key) const {
    bool found = false;
    for (uint32_t i = 0; i < count; ++i) found |= keys[i] == key;
    return found;
  }
};

// Consecutive bins of one histogram. The numbers of the first depend on the bin before it, so they are left
// to whoever joins the runs.
struct PackedRun {
  struct Edge {
    uint32_t key;
    uint32_t count;
  };

  uint64_t keys;  // these two as in KeySums
  uint64_t squares;
  uint32_t samples;
  uint32_t left_out;
  uint32_t bins;
  uint32_t bytes;
  Edge first;
  Edge last;

  HISTO_SHARED static PackedRun of(Edge bin) {
    const uint64_t keys = uint64_t{bin.count} * bin.key;
    return {keys, keys * bin.key, bin.count, 0, 1, 0, bin, bin};
  }

  HISTO_SHARED PackedRun operator+(const PackedRun& next) const {
    PackedRun sum{keys + next.keys,
                  squares + next.squares,
                  samples + next.samples,
                  left_out + next.left_out,
                  bins + next.bins,
                  bytes + next.bytes,
                  bins != 0 ? first : next.first,
                  next.bins != 0 ? next.last : last};
    if (bins == 0 || next.bins == 0) return sum;
    for_each_number_of(next.first, last, [&](uint64_t number) {
      for (++sum.bytes; number >= 0x80; number >>= 7) ++sum.bytes;
    });
    return sum;
  }
};

struct PackAnswer {
  PackedRun run;
  uint32_t offset;  // of its bytes, among those of the batch
};

// For one table in the tables. A team takes one stretch of a channel's keys, and leaves its answer.
struct PackSpec {
  static constexpr Turn kTurn = Turn::packing;
  enum Split : uint8_t { kStretches };
  static constexpr uint32_t kKeysInStretch = 65536;
  // A mark, a gap between sketch keys, and the difference of two counts.
  static constexpr uint32_t kMostBytesInBin = 1 + 4 + 5;

  SpecHead head;
  uint64_t answers;  // in the results
  uint32_t keys;     // of a channel
  bool is_float;
  bool is_pooled;  // as well
  uint64_t pool;
  KeysLeftOut left_out;
};

struct PackBins {
  static constexpr const char* kName = "kernel pack bins";
  static constexpr PackSpec::Split kSplit = PackSpec::kStretches;

  struct Shared {
    PackedRun runs[kTeamSize];
    uint32_t lowest;  // of the keys that are used
    uint32_t not_end;
    uint32_t offset;
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const PackSpec& spec, uint32_t number, const Memory& memory,
                               Shared& shared) const {
    if (spec.is_pooled && spec.head.target.is_rejected(memory)) return;
    const uint32_t stretches = divide_up(spec.keys, PackSpec::kKeysInStretch);
    const uint64_t channel = uint64_t{number / stretches} * spec.keys;
    const uint32_t* counts =
        reinterpret_cast<const uint32_t*>(memory.tables + spec.head.target.table) + channel;
    auto* pool =
        spec.is_pooled ? reinterpret_cast<unsigned long long*>(memory.pools + spec.pool) + channel : nullptr;
    const uint32_t first = number % stretches * PackSpec::kKeysInStretch;
    survey(team, counts, first, lesser(first + PackSpec::kKeysInStretch, spec.keys), pool, shared);

    const uint32_t lowest = shared.lowest;
    const uint32_t end = ~shared.not_end;
    if (lowest >= end) return;
    const uint32_t share = divide_up(end - lowest, kTeamSize);
    // Calls take(bin) for a thread's bins, and gives the samples that are left out.
    const auto for_each_bin = [&](uint32_t thread, auto take) {
      uint32_t left_out = 0;
      for (uint32_t key = lowest + thread * share; key < lesser(end, lowest + (thread + 1) * share); ++key) {
        const uint32_t count = counts[key];
        if (spec.left_out.has(key)) {
          left_out += count;
        } else if (count != 0) {
          take(PackedRun::Edge{!spec.is_float     ? key
                               : key < kFloatKeys ? sketch_key_of(key)
                                                  : key - kFloatKeys,
                               count});
        }
      }
      return left_out;
    };
    team.each([&](uint32_t thread) {
      PackedRun run{};
      const uint32_t left_out =
          for_each_bin(thread, [&](PackedRun::Edge bin) { run = run + PackedRun::of(bin); });
      run.left_out = left_out;
      shared.runs[thread] = run;
    });
    team.scan(shared.runs);
    team.one([&] {
      const PackedRun& all = shared.runs[kTeamSize - 1];
      shared.offset = team.add(*memory.packed_bytes, all.bytes);
      reinterpret_cast<PackAnswer*>(memory.results + spec.answers)[number] = {all, shared.offset};
    });
    wait_for_all(team);
    team.each([&](uint32_t thread) {
      const PackedRun earlier = thread > 0 ? shared.runs[thread - 1] : PackedRun{};
      char* out = memory.packed + shared.offset + earlier.bytes;
      PackedRun::Edge before = earlier.bins != 0 ? earlier.last : PackedRun::Edge{};
      for_each_bin(thread, [&](PackedRun::Edge bin) {
        if (before.count != 0)
          for_each_number_of(bin, before, [&](uint64_t value) { out = put_varint(out, value); });
        before = bin;
      });
    });
  }

 private:
  // Finds the keys that are used, which are few of a deep table's, and adds their counts to any pool.
  template <typename Team>
  HISTO_SHARED static void survey(const Team& team, const uint32_t* counts, uint32_t first, uint32_t end,
                                  unsigned long long* pool, Shared& shared) {
    // A load cannot pass an atomic, so several are issued before the first is used.
    constexpr uint32_t kAtOnce = 16;
    team.one([&] { shared.lowest = shared.not_end = ~0U; });
    wait_for_all(team);
    team.each([&](uint32_t thread) {
      uint32_t lowest = ~0U;
      uint32_t highest = 0;
      for (uint32_t start = first + thread; start < end; start += kAtOnce * kTeamSize) {
        uint32_t loaded[kAtOnce];
        HISTO_UNROLL
        for (uint32_t i = 0; i < kAtOnce; ++i)
          loaded[i] = start + i * kTeamSize < end ? counts[start + i * kTeamSize] : 0;
        HISTO_UNROLL
        for (uint32_t i = 0; i < kAtOnce; ++i) {
          if (loaded[i] == 0) continue;
          highest = start + i * kTeamSize;
          lowest = lesser(lowest, highest);
          if (pool != nullptr) team.add(pool[highest], 0ULL + loaded[i]);
        }
      }
      if (lowest > highest) return;
      team.lower(shared.lowest, lowest);
      team.lower(shared.not_end, ~(highest + 1));
    });
  }
};

}  // namespace histo
