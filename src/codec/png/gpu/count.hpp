#pragma once

// Stage 2: counts an image's pixels as their filters are undone.

#include "codec/png/gpu/unfilter.hpp"
#include "codec/rows/gpu/counters.hpp"

namespace histo::png {

struct CountImage {
  static constexpr const char* kName = "kernel PNG unfilter and count";
  static constexpr Split kSplit = kCountedImages;

  // Of an image with one sample a pixel, whose bytes may hold several.
  enum Table : uint32_t { kInnerBytes, kLastBytes, kValues };

  struct Shared {
    Handover handover;
    union {
      uint32_t tables[4][kByteBins];
      CounterCache cache;
    };
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t /*share*/, const Memory& memory,
                               Shared& shared) const {
    if (job.head.target.is_rejected(memory)) return;
    const uint32_t samples = job.samples_in_pixel;
    if (job.bits == 16) {
      team.each([&](uint32_t thread) { shared.cache.clear(thread); });
      if (samples == 1) count_words<1>(team, job, memory, shared);
      if (samples == 2) count_words<2>(team, job, memory, shared);
      if (samples == 3) count_words<3>(team, job, memory, shared);
      if (samples == 4) count_words<4>(team, job, memory, shared);
      return team.each([&](uint32_t thread) { shared.cache.flush(team, thread, job.head.target, memory); });
    }
    team.each([&](uint32_t value) {
      for (auto& table : shared.tables) table[value] = 0;
    });
    if (samples == 1) return count_packed(team, job, memory, shared);
    if (samples == 2) count_bytes<2>(team, job, memory, shared);
    if (samples == 3) count_bytes<3>(team, job, memory, shared);
    if (samples == 4) count_bytes<4>(team, job, memory, shared);
    team.each([&](uint32_t value) {
      for (uint32_t c = 0; c < job.map.counted.channels; ++c) {
        add_bytes(team, job.map, c, value, shared.tables[job.map.sample_for(c)][value], job.head.target,
                  memory);
      }
    });
  }

 private:
  template <typename Team>
  HISTO_SHARED static void count_packed(const Team& team, const Job& job, const Memory& memory,
                                        Shared& shared) {
    unfilter<1>(team, job, memory, shared.handover,
                [&](const Piece& piece, uint32_t bytes, uint32_t /*row*/) {
                  HISTO_UNROLL
                  for (uint32_t i = 0; i < kPieceBytes; ++i) {
                    if (i < bytes)
                      team.add(shared.tables[i + 1 < bytes ? kInnerBytes : kLastBytes][piece.byte(i)], 1U);
                  }
                });
    const uint32_t in_byte = 8 / job.bits;
    const uint32_t in_last_byte = (job.width - 1) % in_byte + 1;
    team.each([&](uint32_t byte) {
      for (uint32_t i = 0; i < in_byte; ++i) {
        const uint32_t count =
            shared.tables[kInnerBytes][byte] + (i < in_last_byte ? shared.tables[kLastBytes][byte] : 0);
        team.add(shared.tables[kValues][(byte << (i * job.bits) & 0xFFU) >> (8 - job.bits)], count);
      }
    });
    // This team is the image's only one, so it may still reject it.
    team.each([&](uint32_t value) {
      if (value >= job.map.colors && shared.tables[kValues][value] != 0) job.head.target.reject(memory);
    });
    if (job.head.target.is_rejected(memory)) return;
    team.each([&](uint32_t value) {
      for (uint32_t c = 0; c < job.map.counted.channels; ++c) {
        add_bytes(team, job.map, c, value, shared.tables[kValues][value], job.head.target, memory);
      }
    });
  }

  template <uint32_t kSamples, typename Team>
  HISTO_SHARED static void count_bytes(const Team& team, const Job& job, const Memory& memory,
                                       Shared& shared) {
    const bool is_luma = kSamples >= 3 && job.map.rule == ChannelMap::Rule::luma;
    unfilter<kSamples>(
        team, job, memory, shared.handover, [&](const Piece& piece, uint32_t bytes, uint32_t /*row*/) {
          HISTO_UNROLL
          for (uint32_t i = 0; i < kPieceBytes; i += kSamples) {
            if (i >= bytes) continue;
            if (is_luma) {
              team.add(
                  shared.tables[0][luma_of(piece.byte(i), piece.byte(i + 1), piece.byte(i + 2 % kSamples))],
                  1U);
              continue;
            }
            HISTO_UNROLL
            for (uint32_t s = 0; s < kSamples; ++s) team.add(shared.tables[s][piece.byte(i + s)], 1U);
          }
        });
  }

  template <uint32_t kSamples, typename Team>
  HISTO_SHARED static void count_words(const Team& team, const Job& job, const Memory& memory,
                                       Shared& shared) {
    const ChannelMap::Rule rule = job.map.rule;
    const uint32_t channels = job.map.counted.channels;
    unfilter<2 * kSamples>(
        team, job, memory, shared.handover, [&](const Piece& piece, uint32_t bytes, uint32_t /*row*/) {
          for (uint32_t i = 0; i < lesser(bytes, uint32_t{kPieceBytes}); i += 2 * kSamples) {
            const auto sample = [&](uint32_t s) {
              return static_cast<uint32_t>(piece.byte(i + 2 * s) << 8 | piece.byte(i + 2 * s + 1));
            };
            for (uint32_t c = 0; c < channels; ++c) {
              const uint32_t value = rule == ChannelMap::Rule::luma
                                         ? luma_of(sample(0), sample(1), sample(2))
                                         : sample(rule == ChannelMap::Rule::own ? c : 0);
              shared.cache.count(team, c << 16 | value, job.head.target, memory);
            }
          }
        });
  }
};

}  // namespace histo::png
