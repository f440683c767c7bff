#pragma once

// --resize and --crop on a GPU, bit for bit as count/view/passes.cpp. One stage keeps the pixels that are
// needed and one resizes them across. The pass down gives rows again, which are counted as any others.

#include "count/gpu/floats.hpp"

namespace histo {

template <typename Rows>
class KeepingSink {
 public:
  static constexpr bool kClips = true;

  HISTO_SHARED KeepingSink(const RowsSpec& rows, const TeamChannels& channels, const Target& target,
                           const Memory& memory)
      : rows_(rows), view_(rows.view), channels_(channels), target_(target), memory_(memory) {}

  HISTO_SHARED bool wants(Spot spot, uint32_t columns) const {
    return spot.y - view_.down.begin < view_.down.length && spot.x + columns > view_.across.begin &&
           spot.x < view_.across.begin + view_.across.length;
  }

  template <typename Sample, uint32_t kSamples>
  HISTO_SHARED void take(Spot spot, const RowPixel<Sample, kSamples>& pixel) const {
    if (kSamples == 1 && channels_.rule == ColorRule::palette && pixel.samples[0] >= rows_.colors)
      target_.reject(memory_);
    const uint32_t x = spot.x - view_.across.begin;
    const uint32_t y = spot.y - view_.down.begin;
    const bool is_needed = (x < view_.across.length) & (y < view_.down.length);
    const size_t at = size_t{y} * view_.across.length + x;
    uint32_t* source = view_.source.in(memory_);
    if constexpr (Rows::kSamples == Samples::any) {
      if (!is_needed) return;
      store(source + at, (channels_.value(pixel, 0) ^ rows_.sign) - rows_.sign);
      if (!view_.has_marks) return;
      const bool is_invalid = !pixel.is_valid(0) || (view_.has_nodata && is_nodata(pixel));
      store(source + at + view_.planes * view_.source_words(), is_invalid ? 1 : 0);
    } else if constexpr (sizeof(Sample) == 1) {
      // Made first, so that the store needs no branch.
      const uint32_t channels = channels_.word(pixel);
      if (is_needed) source[at] = channels;
    } else {
      HISTO_UNROLL
      for (uint32_t c = 0; c < kWholePixels; ++c) {
        if (is_needed && c < channels_.count)
          source[at + c * view_.source_words()] = channels_.value(pixel, c);
      }
    }
  }

  template <uint32_t kPixels>
  HISTO_SHARED void take_run(Spot spot, const RowPixel<uint8_t, 3> (&pixels)[kPixels]) const {
    HISTO_UNROLL
    for (uint32_t i = 0; i < kPixels; ++i, ++spot.x) take(spot, pixels[i]);
  }

  HISTO_SHARED void take_packed(Spot spot, uint32_t byte) const {
    HISTO_NO_UNROLL
    for (uint32_t i = 0; i * rows_.bits < 8; ++i, ++spot.x)
      take(spot, RowPixel<uint8_t, 1>{{unpacked(byte, rows_.bits, i)}});
  }

 private:
  // Whether any sample that the team's only channel is made of is.
  template <typename Sample, uint32_t kSamples>
  HISTO_SHARED bool is_nodata(const RowPixel<Sample, kSamples>& pixel) const {
    const uint32_t nodata = view_.nodata;
    if constexpr (std::is_same_v<Sample, float>) {
      return matches_nodata(same_bits<float>(pixel.samples[0]), same_bits<float>(nodata));
    } else if constexpr (kSamples >= 3) {
      if (channels_.rule == ColorRule::luma) {
        return pixel.samples[0] == nodata || pixel.samples[1] == nodata || pixel.samples[2] == nodata;
      }
    }
    return channels_.value(pixel, 0) == nodata;
  }

  // For the team's only channel. `word` is the pixel's in the first plane.
  HISTO_SHARED void store(uint32_t* word, uint32_t value) const {
    const uint32_t channel = channels_.first;
    if (rows_.type == SampleType::u8) {
      auto* bytes = reinterpret_cast<uint8_t*>(word + channel / kWholePixels * view_.source_words());
      bytes[channel % kWholePixels] = static_cast<uint8_t>(value);
    } else {
      word[channel * view_.source_words()] = value;
    }
  }

  const RowsSpec& rows_;
  const ViewSpec view_;
  const TeamChannels channels_;
  const Target& target_;
  const Memory& memory_;
};

template <typename Rows>
struct KeepRows {
  static constexpr const char* kName = "kernel keep rows";
  static constexpr RowsSplit kSplit = kKeptRows;
  using Shared = typename Rows::Shared;

  template <typename Team, typename Spec>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    // Its threads may reject the file, so all must have looked first.
    if (team.any(spec.head.target.is_rejected(memory))) return;
    const TeamChannels channels = Rows::channels_of(spec.rows, share, memory);
    KeepingSink<Rows> sink(spec.rows, channels, spec.head.target, memory);
    Rows::read(team, spec, channels.row_share(), memory, shared, sink);
  }
};

// One pass along an axis. `word_at` gives a line's source words by their numbers.
template <Samples kSamples>
class ViewPass {
 public:
  HISTO_SHARED ViewPass(const RowsSpec& rows, const ViewSpec::Axis& axis, const Memory& memory)
      : taps_(axis.taps.in(memory)),
        weights_(axis.weights.in(memory)),
        stride_(axis.stride),
        type_(kSamples == Samples::bytes ? SampleType::u8 : rows.type),
        blends_(rows.view.blends),
        is_gray16_(rows.view.is_gray16) {}

  HISTO_SHARED SampleType type() const { return type_; }

  template <typename WordAt>
  HISTO_SHARED uint32_t value(uint32_t pixel, WordAt word_at) const {
    const Tap tap = tap_of(pixel);
    if (type_ == SampleType::u8) return blend_bytes(tap, word_at);
    if (!blends_) return word_at(tap.first());
    const bool is_float = kSamples == Samples::any && type_ == SampleType::f32;
    double sum = 0;
    for (uint32_t i = 0, first = tap.first(), count = tap.count(); i < count; ++i) {
      const uint32_t word = word_at(first + i);
      const double sample = is_float ? double{same_bits<float>(word)} : static_cast<int32_t>(word);
      sum = plus_product(sum, sample, weights_[pixel * stride_ + i]);
    }
    if (is_float) return same_bits<uint32_t>(static_cast<float>(sum));
    return static_cast<int32_t>(whole_of_sum(sum, is_gray16_));
  }

  // A sample is invalid if any that it is made of is.
  template <typename WordAt>
  HISTO_SHARED uint32_t invalid(uint32_t pixel, WordAt word_at) const {
    const Tap tap = tap_of(pixel);
    uint32_t marks = 0;
    for (uint32_t i = 0; i < tap.count(); ++i) {
      if (weights_[pixel * stride_ + i] != 0) marks |= word_at(tap.first() + i);
    }
    return marks;
  }

 private:
  HISTO_SHARED Tap tap_of(uint32_t pixel) const { return {taps_ + pixel * stride_}; }

  template <typename WordAt>
  HISTO_SHARED static uint32_t blend_bytes(Tap tap, WordAt word_at) {
    int32_t sums[kWholePixels] = {kHalfWeight, kHalfWeight, kHalfWeight, kHalfWeight};
    for (uint32_t i = 0, first = tap.first(), count = tap.count(); i < count; ++i) {
      const uint32_t word = word_at(first + i);
      const int32_t weight = tap.weight(i);
      HISTO_UNROLL
      for (uint32_t c = 0; c < kWholePixels; ++c) sums[c] += static_cast<int32_t>(byte_of(word, c)) * weight;
    }
    uint32_t blended = 0;
    HISTO_UNROLL
    for (uint32_t c = 0; c < kWholePixels; ++c) blended |= byte_of_sum(sums[c]) << (8 * c);
    return blended;
  }

  const int32_t* taps_;
  const double* weights_;
  uint32_t stride_;
  SampleType type_;
  bool blends_;
  bool is_gray16_;
};

template <typename Change>
HISTO_SHARED uint32_t with_alpha(uint32_t pixel, uint32_t channels, Change change) {
  const uint32_t alpha = byte_of(pixel, channels - 1);
  uint32_t changed = alpha << (8 * (channels - 1));
  for (uint32_t c = 0; c + 1 < channels; ++c) changed |= change(byte_of(pixel, c), alpha) << (8 * c);
  return changed;
}

template <Samples kSamples>
struct ResizeAcross {
  static constexpr const char* kName = "kernel resize across";
  static constexpr RowsSplit kSplit = kRowsAcross;
  struct Shared {};

  template <typename Team, typename Spec>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t share, const Memory& memory,
                               Shared& /*shared*/) const {
    if (spec.head.target.is_rejected(memory)) return;
    const ViewSpec view = spec.rows.view;
    const ViewPass<kSamples> pass(spec.rows, view.across, memory);
    const uint32_t channels = spec.rows.channels;
    const uint32_t plane = share % view.all_planes();
    const uint32_t first = share / view.all_planes() * kViewWordsInShare;
    const uint32_t end = lesser(first + kViewWordsInShare, view.between_words());
    const uint32_t* source = view.source.in(memory) + plane * view.source_words();
    uint32_t* between = view.between.in(memory) + size_t{plane} * view.between_words();
    team.each([&](uint32_t thread) {
      for (uint32_t at = first + thread; at < end; at += kTeamSize) {
        const uint32_t* row = source + size_t{at / view.across.count} * view.across.length;
        const uint32_t pixel = at % view.across.count;
        if (kSamples == Samples::any && plane >= view.planes) {
          between[at] = pass.invalid(pixel, [&](uint32_t x) { return row[x]; });
          continue;
        }
        between[at] = pass.value(pixel, [&](uint32_t x) {
          if (!view.has_alpha) return row[x];
          return with_alpha(row[x], channels, [](uint32_t c, uint32_t a) { return times_alpha(c, a); });
        });
      }
    });
  }
};

// A word of a view's plane, and a byte for each of its samples that is not 0 if that is invalid.
struct ViewPixel {
  uint32_t word;
  uint32_t invalid;
};

// Reads one plane of a view, with its padding.
template <Samples kSamples>
class ViewReader {
 public:
  HISTO_SHARED ViewReader(const RowsSpec& rows, uint32_t first_sample, const Memory& memory)
      : view_(rows.view),
        pass_(rows, view_.down, memory),
        samples_(lesser(rows.channels_in_word(), rows.channels - first_sample)),
        source_(view_.source.in(memory) + first_sample / rows.channels_in_word() * view_.source_words()),
        values_(view_.between.in(memory) +
                size_t{first_sample / rows.channels_in_word()} * view_.between_words()) {}

  // Pixels are numbered row by row.
  HISTO_SHARED ViewPixel at(uint32_t number) const {
    return view_.has_passes ? resized(number) : kept(number);
  }
  HISTO_SHARED ViewPixel kept(uint32_t number) const {
    const bool has_marks = kSamples == Samples::any && view_.has_marks;
    return {source_[number], has_marks ? source_[view_.planes * view_.source_words() + number] : 0};
  }

  // This is the pass down.
  HISTO_SHARED ViewPixel resized(uint32_t number) const {
    const uint32_t pitch = view_.across.count;
    const uint32_t x = number % view_.width - view_.across.padding;
    const uint32_t y = number / view_.width - view_.down.padding;
    ViewPixel pixel{view_.padding, 0};
    if (x >= pitch || y >= view_.down.count) return pixel;
    pixel.word = pass_.value(y, [&](uint32_t row) { return values_[row * pitch + x]; });
    if (view_.has_alpha)
      pixel.word = with_alpha(pixel.word, samples_, [](uint32_t c, uint32_t a) { return over_alpha(c, a); });
    if (kSamples == Samples::any && view_.has_marks) {
      const uint32_t* marks = values_ + size_t{view_.planes} * view_.between_words();
      pixel.invalid = pass_.invalid(y, [&](uint32_t row) { return marks[row * pitch + x]; });
    }
    return pixel;
  }

  template <typename Sink>
  HISTO_SHARED void give(Sink& sink, uint32_t thread, ViewPixel pixel) const {
    const Spot spot{thread, 0, 0};  // no sink behind a view asks where
    const SampleType type = pass_.type();
    const uint32_t word = pixel.word;
    const uint32_t invalid = pixel.invalid;
    const auto within = [word](int32_t lowest, int32_t highest) {
      return static_cast<uint32_t>(lesser(greater(static_cast<int32_t>(word), lowest), highest) &
                                   (highest - lowest));
    };
    if (type == SampleType::u8) {
      sink.take(
          spot,
          RowPixel<uint8_t, kWholePixels>{
              {byte_of(word, 0), byte_of(word, 1), byte_of(word, 2), byte_of(word, 3)}, samples_, invalid});
    }
    if constexpr (kSamples != Samples::bytes) {
      if (type == SampleType::u16)
        sink.take(spot, RowPixel<uint16_t, 1>{{within(0, UINT16_MAX)}, 1, invalid});
    }
    if constexpr (kSamples == Samples::any) {
      if (type == SampleType::i8)
        sink.take(spot, RowPixel<uint8_t, 1>{{within(INT8_MIN, INT8_MAX)}, 1, invalid});
      if (type == SampleType::i16)
        sink.take(spot, RowPixel<uint16_t, 1>{{within(INT16_MIN, INT16_MAX)}, 1, invalid});
      if (type == SampleType::f32) sink.take(spot, RowPixel<float, 1>{{word}, 1, invalid});
    }
  }

 private:
  const ViewSpec view_;
  const ViewPass<kSamples> pass_;
  const uint32_t samples_;
  const uint32_t* source_;
  const uint32_t* values_;
};

// The rows of the view. Their colours are those that are counted.
template <Samples kHeld>
struct ResizedRows {
  static constexpr Samples kSamples = kHeld;
  static constexpr uint32_t kChannelsAtOnce = 1;  // but for u8
  static constexpr const char* kSumName = "kernel resize down and sum";
  static constexpr const char* kCountName = "kernel resize down and count";
  static constexpr RowsSplit kSumSplit = kSummedView;
  static constexpr RowsSplit kCountSplit = kCountedView;
  struct Shared {};

  HISTO_SHARED static TeamChannels channels_of(const RowsSpec& rows, uint32_t team, const Memory& memory) {
    // As constants, these spare enough registers for one more team.
    if (kSamples == Samples::bytes) return {ColorRule::own, nullptr, 0, rows.channels, team};
    return TeamChannels::of(rows, ColorRule::own, rows.channels_in_word(), team, memory);
  }

  template <typename Team, typename Spec, typename Sink>
  HISTO_SHARED static void read(const Team& team, const Spec& spec, const RowShare& share,
                                const Memory& memory, Shared& /*shared*/, Sink& sink) {
    const RowsSpec& rows = spec.rows;
    const ViewReader<kSamples> view(rows, share.first_sample, memory);
    const uint32_t first = share.number * rows.view_pixels_in_share();
    const uint32_t end = lesser(first + rows.view_pixels_in_share(), rows.view.width * rows.view.height);
    team.each([&](uint32_t thread) {
      for (uint32_t at = first + thread; at < end; at += kTeamSize) view.give(sink, thread, view.resized(at));
    });
  }
};

}  // namespace histo
