#pragma once

// The seam at which a GPU decoder ends. Its last step is a type `Rows`, which hands stored pixels to a sink.
// The stages of this folder supply the sinks and are templates over Rows, so pixels exist only in registers.
//
//   struct Rows : DecodedRows<Samples::bytes> {
//     template <typename Team, typename Sink>
//     static void read(const Team&, const Spec&, const RowShare&, const Memory&, Shared&, Sink&);
//   };
//
// read() gives each pixel of a share to the sink once, in any order, from within team.each(). A sink offers:
//   take(spot, pixel)                a RowPixel
//   take_run(spot, pixels)           an array of them, of 8-bit samples, that follow one another in a row
//   take_packed(spot, byte)          a byte full of pixels of under 8 bits, the first one highest
//   wants(spot, columns)             false for a run that may be left unread
//   kClips                           it drops colours from beyond a row's end, which spares the rows a branch
//
// The decoder's Spec has a RowsSpec named `rows`, which codec/rows/gpu_plan.hpp fills in.

#include "count/gpu/team.hpp"

namespace histo {

// What a decoder's rows may hold. Its kernels have code and shared memory for no more.
enum class Samples : uint8_t {
  bytes,           // whole pixels of unsigned samples, without nodata
  bytes_or_words,  // likewise
  any,             // any number of bands of 8 and 16-bit integers or 32-bit floats; a team takes one channel
};

// The most channels that one team counts.
constexpr uint32_t kWholePixels = 4;
// Enough to pay for adding up a team's counters.
constexpr uint32_t kPixelsInShare = 1U << 16;

// The pixels and samples that fall to a team.
struct RowShare {
  uint32_t number;
  uint32_t first_sample;  // these two may be ignored by rows that give whole pixels
  uint32_t samples;
};

// A pixel's place in its page, and the thread that has it.
struct Spot {
  uint32_t thread;
  uint32_t x;
  uint32_t y;
};

// Samples of one pixel from the share's first on, as bits. `Sample` is uint8_t, uint16_t or float.
template <typename Sample, uint32_t kSamples>
struct RowPixel {
  uint32_t samples[kSamples];
  uint32_t count = kSamples;
  uint32_t invalid = 0;  // a byte for each

  HISTO_SHARED bool is_valid(uint32_t sample) const { return byte_of(invalid, sample) == 0; }
};

template <typename Sample>
HISTO_SHARED Sample swapped(Sample value) {
  if constexpr (sizeof value == 1) {
    return value;
  } else if constexpr (sizeof value == 2) {
    return static_cast<Sample>(value << 8 | value >> 8);
  } else {
    return value << 24 | (value & 0xFF00U) << 8 | (value >> 8 & 0xFF00U) | value >> 24;
  }
}

HISTO_SHARED uint32_t unpacked(uint32_t byte, uint32_t bits, uint32_t pixel) {
  return (byte << (pixel * bits) & 0xFFU) >> (8 - bits);
}

// Behind a decoder's own splits. A spec has teams for the first two, or with a view for the others.
enum RowsSplit : uint8_t {
  kSummedRows = kMostDecoderSplits,
  kCountedRows,
  kKeptRows,
  kRowsAcross,
  kSummedView,
  kCountedView,
};
static_assert(kCountedView + 1 == kMaxSplits);

}  // namespace histo
