#pragma once

// What the stages behind a decoder know of its rows.

#include "core/pixel_format.hpp"
#include "count/gpu/rows.hpp"
#include "count/view/arithmetic.hpp"

namespace histo {

// From a pixel's stored samples to the channels that are counted.
enum class ColorRule : uint8_t {
  own,      // each channel is the sample of its number
  first,    // each is the first sample
  luma,     // of the first three
  palette,  // the only sample, of up to 8 bits, is looked up
};

// Which floats are counted, and in which bins.
struct FloatRules {
  static constexpr uint32_t kMostIgnored = 8;

  uint32_t ignored_count;
  float ignored[kMostIgnored];
  bool has_nodata;
  float nodata;
  PayloadList<double> edges;  // of a range's bins
};

// --resize and --crop for one page. Its pixels lie in planes of 32-bit words: four channels of u8 in each,
// the first lowest, or one of any other type. With marks, as many planes follow for the invalid
// samples. A page that is kept only to be counted under its mask is a view without passes.
struct ViewSpec {
  struct Axis {
    PayloadList<int32_t> taps;
    PayloadList<double> weights;  // only where they are used
    uint32_t stride;
    uint32_t count;
    uint32_t begin;  // of the source pixels that are needed
    uint32_t length;
    uint32_t padding;  // before the first pixel
  };

  Axis across;
  Axis down;
  uint32_t width;  // with the padding
  uint32_t height;
  uint32_t padding;  // a word
  uint32_t planes;
  bool has_passes;
  bool blends;
  bool has_alpha;  // to multiply in
  bool is_gray16;
  bool has_marks;
  bool has_nodata;  // to mark
  uint32_t nodata;  // a sample's bits
  ScratchArray<uint32_t> source;
  ScratchArray<uint32_t> between;  // the passes

  HISTO_SHARED uint32_t all_planes() const { return has_marks ? 2 * planes : planes; }
  HISTO_SHARED size_t source_words() const { return size_t{across.length} * down.length; }
  HISTO_SHARED uint32_t between_words() const { return across.count * down.length; }
};

constexpr uint32_t kViewWordsInShare = 16 * kTeamSize;

struct RowsSpec {
  uint32_t channels;  // as counted
  SampleType type;
  ColorRule rule;
  uint32_t bits;  // of a stored sample
  uint32_t sign;  // the bit that turns a signed sample into its bin
  // A word for each byte's value. A file with fewer `colors` must be one share, which can still reject it.
  PayloadList<uint32_t> palette;
  uint32_t colors;
  uint32_t first_sum_share;
  FloatRules floats;
  ViewSpec view;

  HISTO_SHARED uint32_t channels_in_word() const { return type == SampleType::u8 ? kWholePixels : 1; }
  // Enough to pay for adding up a team's counters.
  HISTO_SHARED uint32_t view_pixels_in_share() const {
    return type == SampleType::u8 ? kViewWordsInShare : 8 * kViewWordsInShare;
  }
};

}  // namespace histo
