#pragma once

// Leaves invalid samples out: those under a validity mask, transparent ones, and nodata of single bands or
// whole pixels. The image's decoder has kept its pixels as they are stored, and these rows give them again
// with a word on each, so colour, view and counting follow as behind any decoder.

#include "count/gpu/floats.hpp"

namespace histo {

// One of the values that a pattern asks for.
struct MarkTerm {
  uint32_t channel;
  uint32_t bits;
  uint32_t pattern_end;  // the first term of the next
  bool marks_pixel;      // or only this channel's sample
};

// A page.
struct MarkedSpec {
  static constexpr Turn kTurn = Turn::marks;

  SpecHead head;
  ScratchArray<uint32_t> kept;  // in the planes of a view
  uint32_t width;
  uint32_t pixels;
  uint32_t sample_bytes;
  PayloadList<MarkTerm> terms;
  PayloadList<uint32_t> hidden;  // the masks' bits, lowest first; empty if they hide nothing
  uint32_t bits_in_pixel;        // one, or one for each stored channel
  RowsSpec rows;
};

template <typename Sample>
class MarkedPixels {
 public:
  HISTO_SHARED MarkedPixels(const MarkedSpec& spec, const Memory& memory)
      : kept_(spec.kept.in(memory)),
        terms_(spec.terms.in(memory)),
        hidden_(spec.hidden.count != 0 ? spec.hidden.in(memory) : nullptr),
        pixels_(spec.pixels),
        term_count_(spec.terms.count),
        bits_in_pixel_(spec.bits_in_pixel),
        is_packed_(spec.rows.type == SampleType::u8) {}

  HISTO_SHARED uint32_t sample(uint32_t pixel, uint32_t channel) const {
    if (sizeof(Sample) == 1 && is_packed_)
      return byte_of(kept_[size_t{channel / kWholePixels} * pixels_ + pixel], channel % kWholePixels);
    return kept_[size_t{channel} * pixels_ + pixel] & ~0U >> (32 - 8 * sizeof(Sample));
  }

  HISTO_SHARED bool is_invalid(uint32_t pixel, uint32_t channel) const {
    const uint32_t bit = bits_in_pixel_ == 1 ? pixel : pixel * bits_in_pixel_ + channel;
    if (hidden_ != nullptr && (hidden_[bit / 32] >> (bit % 32) & 1U) != 0) return true;
    for (uint32_t first = 0; first < term_count_; first = terms_[first].pattern_end) {
      bool all_match = terms_[first].marks_pixel || terms_[first].channel == channel;
      for (uint32_t i = first; all_match && i < terms_[first].pattern_end; ++i)
        all_match = matches(sample(pixel, terms_[i].channel), terms_[i].bits);
      if (all_match) return true;
    }
    return false;
  }

 private:
  HISTO_SHARED static bool matches(uint32_t bits, uint32_t wanted) {
    if constexpr (std::is_same_v<Sample, float>) {
      const auto is_nan = [](uint32_t value) { return (value & ~kFloatSign) > kFloatExponent; };
      return is_nan(wanted) ? is_nan(bits) : matches_nodata(same_bits<float>(bits), same_bits<float>(wanted));
    } else {
      return bits == wanted;
    }
  }

  const uint32_t* kept_;
  const MarkTerm* terms_;
  const uint32_t* hidden_;
  uint32_t pixels_;
  uint32_t term_count_;
  uint32_t bits_in_pixel_;
  bool is_packed_;
};

struct MarkedRows : RowsOfAnySamples<MarkedRows> {
  static constexpr const char* kSumName = "kernel sum valid samples";
  static constexpr const char* kCountName = "kernel count valid samples";

  // Several samples make one gray, which is invalid if any of them is.
  template <typename Sample, uint32_t kInPixel, typename Sink>
  HISTO_SHARED static void read_as(RowPixel<Sample, kInPixel> pixel, uint32_t thread, const MarkedSpec& spec,
                                   const RowShare& share, const Memory& memory, Sink& sink) {
    const MarkedPixels<Sample> image(spec, memory);
    const uint32_t width = spec.width;
    const uint32_t end = lesser((share.number + 1) * kPixelsInShare, spec.pixels);
    for (uint32_t at = share.number * kPixelsInShare + thread; at < end; at += kTeamSize) {
      const Spot spot{thread, at % width, at / width};
      if (!sink.wants(spot, 1)) continue;
      pixel.invalid = 0;
      HISTO_UNROLL
      for (uint32_t s = 0; s < kInPixel; ++s) {
        pixel.samples[s] = image.sample(at, share.first_sample + s);
        if (image.is_invalid(at, share.first_sample + s)) pixel.invalid = 1;
      }
      sink.take(spot, pixel);
    }
  }
};

struct MarkedStages {
  using Spec = MarkedSpec;
  using Rows = MarkedRows;

  template <typename Run>
  static void for_each(Run /*run*/) {}
};

}  // namespace histo
