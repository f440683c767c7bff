#pragma once

#include "count/view/arithmetic.hpp"
#include "device/team.hpp"

namespace histo {

// Beside a decoder's own splits: its stage that stores the pixels, and the two passes.
enum ViewSplit : uint8_t { kStoredPixels = kMaxSplits - 3, kPixelsAcross, kPixelsDown };

constexpr uint32_t kViewPixelsInTeam = 16 * kTeamSize;

// --resize and --crop for one image of 8-bit samples. A pixel is a word, with its first channel lowest.
struct ViewJob {
  struct Axis {
    uint32_t table;  // in the payload
    uint32_t stride;
    uint32_t count;
    uint32_t begin;  // of the source pixels that are needed
    uint32_t length;

    HISTO_SHARED Tap tap(const Memory& memory, uint32_t pixel) const {
      return {reinterpret_cast<const int32_t*>(memory.payload + table) + pixel * stride};
    }
  };

  Axis across;
  Axis down;
  uint32_t channels;
  uint32_t has_alpha;  // to multiply in
  uint32_t padding;
  uint32_t padded_pixels;
  ScratchArray<uint32_t> source;
  ScratchArray<uint32_t> between;  // the passes

  HISTO_SHARED bool needs(uint32_t x, uint32_t columns, uint32_t y) const {
    return y - down.begin < down.length && x + columns > across.begin && x < across.begin + across.length;
  }

  // For the decoder. Pixels that are not needed are dropped.
  HISTO_SHARED void store(const Memory& memory, uint32_t x, uint32_t y, uint32_t pixel) const {
    x -= across.begin;
    y -= down.begin;
    if (x < across.length && y < down.length) source.in(memory)[size_t{y} * across.length + x] = pixel;
  }
};

}  // namespace histo
