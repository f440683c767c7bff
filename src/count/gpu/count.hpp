#pragma once

// The stage that counts rows: into a team's own counters in shared memory, and from there into the target.

#include "count/gpu/floats.hpp"

namespace histo {

constexpr uint32_t kByteBins = 256;
static_assert(kByteBins == kTeamSize, "a thread takes one bin");

// For tables that shared memory cannot hold. The first key to reach a line keeps it, and the others go
// straight to the target. Frequent keys come early, so the atomics that are left seldom collide.
struct CounterCache {
  static constexpr uint32_t kLines = 4096;
  static constexpr uint32_t kNoKey = ~0U;

  uint32_t keys[kLines];
  uint32_t counts[kLines];

  HISTO_SHARED void clear(uint32_t thread) {
    for (uint32_t line = thread; line < kLines; line += kTeamSize) {
      keys[line] = kNoKey;
      counts[line] = 0;
    }
  }

  template <typename Team>
  HISTO_SHARED void count(const Team& team, uint32_t key, const Target& target, const Memory& memory) {
    // Channels have like values. An odd step near the golden ratio spreads them over the lines.
    const uint32_t line = (key + (key >> 16) * 2531) % kLines;
    if (const uint32_t owner = team.claim(keys[line], kNoKey, key); owner == key || owner == kNoKey) {
      team.add(counts[line], 1U);
    } else {
      target.add(team, memory, key, 1);
    }
  }

  template <typename Team>
  HISTO_SHARED void flush(const Team& team, uint32_t thread, const Target& target,
                          const Memory& memory) const {
    for (uint32_t line = thread; line < kLines; line += kTeamSize) {
      if (keys[line] != kNoKey) target.add(team, memory, keys[line], counts[line]);
    }
  }
};

template <Samples kSamples>
struct TeamCounters {
  struct NoCache {};

  union {
    // Of stored samples. Only their counts go through a palette, or into several channels.
    uint32_t bytes[kWholePixels][kByteBins];
    std::conditional_t<kSamples == Samples::bytes, NoCache, CounterCache> cache;
  };
  uint32_t invalid[kWholePixels];
};

template <typename Rows, typename Team>
class CountingSink {
 public:
  using Counters = TeamCounters<Rows::kSamples>;
  static constexpr bool kClips = false;

  HISTO_SHARED CountingSink(const Team& team, const RowsSpec& rows, const TeamChannels& channels,
                            const Target& target, const Memory& memory, Counters& counters)
      : team_(team),
        rows_(rows),
        channels_(channels),
        target_(target),
        memory_(memory),
        counters_(counters),
        sign_(Rows::kSamples == Samples::any ? rows.sign : 0) {}

  HISTO_SHARED void clear() {
    team_.each([&](uint32_t thread) {
      if (thread < kWholePixels) counters_.invalid[thread] = 0;
      if constexpr (Rows::kSamples != Samples::bytes) {
        if (rows_.type > SampleType::i8) return counters_.cache.clear(thread);
      }
      for (auto& table : counters_.bytes) table[thread] = 0;
    });
  }

  HISTO_SHARED bool wants(Spot /*spot*/, uint32_t /*columns*/) const { return true; }

  template <uint32_t kSamples>
  HISTO_SHARED void take(Spot /*spot*/, const RowPixel<uint8_t, kSamples>& pixel) {
    kSamples >= 3 && channels_.rule == ColorRule::luma ? count_luma(pixel) : count_samples(pixel);
  }

  template <uint32_t kPixels>
  HISTO_SHARED void take_run(Spot /*spot*/, const RowPixel<uint8_t, 3> (&pixels)[kPixels]) {
    if (channels_.rule == ColorRule::luma) {
      HISTO_UNROLL
      for (const auto& pixel : pixels) count_luma(pixel);
    } else {
      HISTO_UNROLL
      for (const auto& pixel : pixels) count_samples(pixel);
    }
  }

  // Bytes are counted as they are, in a table that one sample does not need.
  HISTO_SHARED void take_packed(Spot /*spot*/, uint32_t byte) { count(counters_.bytes[kPackedBytes][byte]); }

  template <uint32_t kSamples>
  HISTO_SHARED void take(Spot /*spot*/, const RowPixel<uint16_t, kSamples>& pixel) {
    if (!pixel.is_valid(0)) return count(counters_.invalid[0]);
    HISTO_UNROLL
    for (uint32_t c = 0; c < Rows::kChannelsAtOnce; ++c) {
      if (c == 0 || c < channels_.count)
        count_key((channels_.first + c) << 16 | (channels_.value(pixel, c) ^ sign_));
    }
  }

  HISTO_SHARED void take(Spot /*spot*/, const RowPixel<float, 1>& pixel) {
    if (!is_counted(rows_.floats, pixel)) return;
    const uint32_t edge_count = rows_.floats.edges.count;
    const uint32_t first_key = channels_.first * (kFloatKeys + (edge_count == 0 ? 0 : edge_count + 1));
    count_key(first_key + float_key(pixel.samples[0]));
    if (edge_count == 0) return;
    // As EvenBins::slot_of: the last bin includes its upper edge.
    const double* edges = rows_.floats.edges.in(memory_);
    const double value = same_bits<float>(pixel.samples[0]);
    const uint32_t slot = partition_point(edge_count - 1, [&](unsigned i) { return edges[i] <= value; });
    count_key(first_key + kFloatKeys + (value > edges[edge_count - 1] ? edge_count : slot));
  }

  HISTO_SHARED void flush() {
    if constexpr (Rows::kSamples == Samples::any) team_.each([&](uint32_t thread) { flush_invalid(thread); });
    if constexpr (Rows::kSamples != Samples::bytes) {
      if (rows_.type > SampleType::i8) {
        return team_.each([&](uint32_t thread) { counters_.cache.flush(team_, thread, target_, memory_); });
      }
    }
    if (channels_.rule == ColorRule::palette && !finish_indices()) return;
    team_.each([&](uint32_t value) {
      for (uint32_t c = 0; c < channels_.count; ++c) {
        const uint32_t times = counters_.bytes[channels_.rule == ColorRule::own ? c : 0][value];
        const uint32_t bin = channels_.value(RowPixel<uint8_t, 1>{{value}}, c) ^ sign_;
        if (times != 0) target_.add(team_, memory_, (channels_.first + c) * kByteBins + bin, times);
      }
    });
  }

 private:
  static constexpr uint32_t kPackedBytes = 1;

  HISTO_SHARED void count(uint32_t& counter) const { team_.add(counter, 1U); }
  HISTO_SHARED void count_key(uint32_t key) const { counters_.cache.count(team_, key, target_, memory_); }

  template <uint32_t kSamples>
  HISTO_SHARED void count_luma(const RowPixel<uint8_t, kSamples>& pixel) const {
    count(pixel.is_valid(0) ? counters_.bytes[0][channels_.value(pixel, 0)] : counters_.invalid[0]);
  }

  template <uint32_t kSamples>
  HISTO_SHARED void count_samples(const RowPixel<uint8_t, kSamples>& pixel) const {
    HISTO_UNROLL
    for (uint32_t s = 0; s < kSamples; ++s) {
      if (s < pixel.count)
        count(pixel.is_valid(s) ? counters_.bytes[s][pixel.samples[s]] : counters_.invalid[s]);
    }
  }

  HISTO_SHARED void flush_invalid(uint32_t channel) const {
    if (channel >= channels_.count || counters_.invalid[channel] == 0) return;
    uint8_t* sums = memory_.results + target_.sums + (channels_.first + channel) * sizeof(FloatSums);
    auto* ignored = reinterpret_cast<unsigned long long*>(sums + offsetof(FloatSums, ignored));
    team_.add(*ignored, 0ULL + counters_.invalid[channel]);
  }

  // False if one lies outside the palette.
  HISTO_SHARED bool finish_indices() const {
    team_.each([&](uint32_t byte) {
      const uint32_t times = counters_.bytes[kPackedBytes][byte];
      for (uint32_t i = 0; times != 0 && i < 8 / rows_.bits; ++i)
        team_.add(counters_.bytes[0][unpacked(byte, rows_.bits, i)], times);
    });
    team_.each([&](uint32_t index) {
      if (index >= rows_.colors && counters_.bytes[0][index] != 0) target_.reject(memory_);
    });
    return !target_.is_rejected(memory_);
  }

  const Team& team_;
  const RowsSpec& rows_;
  const TeamChannels channels_;
  const Target& target_;
  const Memory& memory_;
  Counters& counters_;
  const uint32_t sign_;
};

template <typename Rows>
struct CountRows {
  static constexpr const char* kName = Rows::kCountName;
  static constexpr RowsSplit kSplit = Rows::kCountSplit;

  struct Shared {
    TeamCounters<Rows::kSamples> counters;
    typename Rows::Shared rows;
  };

  template <typename Team, typename Spec>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    const Target& target = spec.head.target;
    if (target.is_rejected(memory)) return;
    const TeamChannels channels = Rows::channels_of(spec.rows, share, memory);
    CountingSink<Rows, Team> sink(team, spec.rows, channels, target, memory, shared.counters);
    sink.clear();
    Rows::read(team, spec, channels.row_share(), memory, shared.rows, sink);
    sink.flush();
  }
};

}  // namespace histo
