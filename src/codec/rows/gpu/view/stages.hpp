#pragma once

// The last two stages of any decoder whose job has a view().

#include "codec/rows/gpu/view/job.hpp"

namespace histo {

constexpr uint32_t kMostViewChannels = 4;

template <typename Change>
HISTO_SHARED uint32_t with_alpha(uint32_t pixel, uint32_t channels, Change change) {
  const uint32_t alpha = pixel >> (8 * (channels - 1)) & 0xFFU;
  uint32_t changed = alpha << (8 * (channels - 1));
  for (uint32_t c = 0; c + 1 < channels; ++c) changed |= change(pixel >> (8 * c) & 0xFFU, alpha) << (8 * c);
  return changed;
}

// `pixel_at` gives the source pixels by their numbers.
template <typename PixelAt>
HISTO_SHARED uint32_t blend(Tap tap, PixelAt pixel_at) {
  int32_t sums[kMostViewChannels] = {kHalfWeight, kHalfWeight, kHalfWeight, kHalfWeight};
  for (uint32_t i = 0, first = tap.first(), count = tap.count(); i < count; ++i) {
    const uint32_t pixel = pixel_at(first + i);
    const int32_t weight = tap.weight(i);
    HISTO_UNROLL
    for (uint32_t c = 0; c < kMostViewChannels; ++c)
      sums[c] += static_cast<int32_t>(pixel >> (8 * c) & 0xFFU) * weight;
  }
  uint32_t blended = 0;
  HISTO_UNROLL
  for (uint32_t c = 0; c < kMostViewChannels; ++c) blended |= byte_of_sum(sums[c]) << (8 * c);
  return blended;
}

struct ResizeAcross {
  static constexpr const char* kName = "kernel resize across";
  static constexpr ViewSplit kSplit = kPixelsAcross;
  struct Shared {};

  template <typename Team, typename Job>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& /*shared*/) const {
    if (job.head.target.is_rejected(memory)) return;
    const ViewJob view = job.view();
    const uint32_t end = lesser((share + 1) * kViewPixelsInTeam, view.across.count * view.down.length);
    team.each([&](uint32_t thread) {
      for (uint32_t at = share * kViewPixelsInTeam + thread; at < end; at += kTeamSize) {
        const uint32_t* row = view.source.in(memory) + size_t{at / view.across.count} * view.across.length;
        view.between.in(memory)[at] = blend(view.across.tap(memory, at % view.across.count), [&](uint32_t x) {
          if (view.has_alpha == 0) return row[x];
          return with_alpha(row[x], view.channels, [](uint32_t c, uint32_t a) { return times_alpha(c, a); });
        });
      }
    });
  }
};

struct ResizeDownAndCount {
  static constexpr const char* kName = "kernel resize down and count";
  static constexpr ViewSplit kSplit = kPixelsDown;
  struct Shared {
    uint32_t counts[kMostViewChannels][kTeamSize];
  };

  template <typename Team, typename Job>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    if (job.head.target.is_rejected(memory)) return;
    const ViewJob view = job.view();
    const uint32_t width = view.across.count;
    const uint32_t end = lesser((share + 1) * kViewPixelsInTeam, width * view.down.count);
    team.each([&](uint32_t value) {
      for (uint32_t c = 0; c < kMostViewChannels; ++c) {
        shared.counts[c][value] =
            share == 0 && value == (view.padding >> (8 * c) & 0xFFU) ? view.padded_pixels : 0;
      }
    });
    team.each([&](uint32_t thread) {
      for (uint32_t at = share * kViewPixelsInTeam + thread; at < end; at += kTeamSize) {
        const uint32_t* column = view.between.in(memory) + at % width;
        uint32_t pixel =
            blend(view.down.tap(memory, at / width), [&](uint32_t y) { return column[y * width]; });
        if (view.has_alpha != 0) {
          pixel = with_alpha(pixel, view.channels, [](uint32_t c, uint32_t a) { return over_alpha(c, a); });
        }
        for (uint32_t c = 0; c < view.channels; ++c) team.add(shared.counts[c][pixel >> (8 * c) & 0xFFU], 1U);
      }
    });
    team.each([&](uint32_t value) {
      for (uint32_t c = 0; c < view.channels; ++c) {
        const uint32_t count = shared.counts[c][value];
        if (count != 0) job.head.target.add(team, memory, c * kTeamSize + value, count);
      }
    });
  }
};

}  // namespace histo
