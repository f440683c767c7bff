#pragma once

// --color on a GPU.

#include "core/luma.hpp"
#include "count/gpu/spec.hpp"

namespace histo {

// The counted channels that fall to one team, and how it makes them of stored samples.
struct TeamChannels {
  ColorRule rule;
  const uint32_t* palette;
  uint32_t first;
  uint32_t count;
  uint32_t share;

  // Neighbouring teams take the channels of the same pixels, which then come from memory once.
  HISTO_SHARED static TeamChannels of(const RowsSpec& rows, ColorRule rule, uint32_t at_once, uint32_t team,
                                      const Memory& memory) {
    const uint32_t teams = divide_up(rows.channels, at_once);
    const uint32_t first = team % teams * at_once;
    return {rule, rows.palette.in(memory), first, lesser(at_once, rows.channels - first), team / teams};
  }

  HISTO_SHARED RowShare row_share() const {
    if (rule == ColorRule::own) return {share, first, count};
    return {share, 0, rule == ColorRule::luma ? 3U : 1U};
  }

  // `channel` counts from the team's first.
  template <typename Sample, uint32_t kSamples>
  HISTO_SHARED uint32_t value(const RowPixel<Sample, kSamples>& pixel, uint32_t channel) const {
    if constexpr (kSamples >= 3) {
      if (rule == ColorRule::luma) return luma_of(pixel.samples[0], pixel.samples[1], pixel.samples[2]);
    } else if constexpr (kSamples == 2) {
      if (rule == ColorRule::first) return pixel.samples[0];
    } else if constexpr (sizeof(Sample) == 1) {
      if (rule == ColorRule::palette) return byte_of(palette[pixel.samples[0]], first + channel);
    }
    return pixel.samples[channel % kSamples];
  }

  // All channels of a whole pixel, the first lowest. The bytes above them may hold anything.
  template <uint32_t kSamples>
  HISTO_SHARED uint32_t word(const RowPixel<uint8_t, kSamples>& pixel) const {
    if (kSamples == 1 && rule == ColorRule::palette) return palette[pixel.samples[0]];
    if (kSamples >= 3 && rule == ColorRule::luma) return value(pixel, 0);
    if (kSamples < 3 && rule == ColorRule::first) return pixel.samples[0] * 0x010101U;
    uint32_t all = 0;
    HISTO_UNROLL
    for (uint32_t s = 0; s < kSamples; ++s) all |= pixel.samples[s] << (8 * s);
    return all;
  }
};

// The base of a decoder's Rows.
template <Samples kHeld>
struct DecodedRows {
  static constexpr Samples kSamples = kHeld;
  static constexpr uint32_t kChannelsAtOnce = kHeld == Samples::any ? 1 : kWholePixels;
  static constexpr const char* kSumName = "kernel sum rows";
  static constexpr const char* kCountName = "kernel count rows";
  static constexpr RowsSplit kSumSplit = kSummedRows;
  static constexpr RowsSplit kCountSplit = kCountedRows;
  struct Shared {};

  HISTO_SHARED static TeamChannels channels_of(const RowsSpec& rows, uint32_t team, const Memory& memory) {
    return TeamChannels::of(rows, rows.rule, kChannelsAtOnce, team, memory);
  }
};

// The base of those that may hold any samples. It calls Rows::read_as() on each thread, with the RowPixel
// that the spec's `sample_bytes` and the share call for.
template <typename Rows>
struct RowsOfAnySamples : DecodedRows<Samples::any> {
  template <typename Team, typename Spec, typename Sink>
  HISTO_SHARED static void read(const Team& team, const Spec& spec, const RowShare& share,
                                const Memory& memory, Shared& /*shared*/, Sink& sink) {
    team.each([&](uint32_t thread) {
      const auto read_as = [&](auto pixel) { Rows::read_as(pixel, thread, spec, share, memory, sink); };
      const uint32_t sample_bytes = spec.sample_bytes;
      if (sample_bytes == 4) {
        read_as(RowPixel<float, 1>{});
      } else if (share.samples == 1) {
        if (sample_bytes == 1) read_as(RowPixel<uint8_t, 1>{});
        if (sample_bytes == 2) read_as(RowPixel<uint16_t, 1>{});
      } else {
        if (sample_bytes == 1) read_as(RowPixel<uint8_t, 3>{});
        if (sample_bytes == 2) read_as(RowPixel<uint16_t, 3>{});
      }
    });
  }
};

}  // namespace histo
