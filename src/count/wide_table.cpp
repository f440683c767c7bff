// Counts samples that are too wide for a bin a value: exact moments, a sketch and, with a range, even bins.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

#include "core/bin_table.hpp"
#include "core/even_bins.hpp"
#include "count/image_tables.hpp"

namespace histo {
namespace {

// Pixels are taken in blocks of this many: two passes over a block are cheap and do not cancel.
constexpr size_t kBlockPixels = 4096;

struct Half {
  uint16_t bits;

  explicit operator double() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    if (magnitude >= 0x7C00) return std::numeric_limits<double>::quiet_NaN();  // as infinity, it is ignored
    const double value = std::bit_cast<float>(magnitude << 13) * 0x1p112;
    return bits != magnitude ? -value : value;
  }
};

template <typename Real>
Moments moments_of(std::span<const Real> values) {
  if (values.empty()) return {};
  Real low = values[0];
  Real high = values[0];
  Real sum = 0;  // about the first value, so that a constant block is exact
  for (const Real value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
    sum += value - values[0];
  }
  const Real shift = sum / static_cast<Real>(values.size());
  Real squares = 0;
  for (const Real value : values) squares += (value - values[0] - shift) * (value - values[0] - shift);
  return {values.size(), low, high, values[0] + static_cast<long double>(sum) / values.size(), squares};
}

class WideTable : public ImageTable {
 public:
  explicit WideTable(CountOptions options) : options_(std::move(options)) {}

  void reset(const ImageInfo& image) override {
    if (!even_bins_ || format_.type != image.format.type)
      even_bins_ = EvenBins::requested(image.format, options_);
    format_ = image.format;
    left_out_ = values_left_out(image, options_);
    for (long double& value : left_out_) value = format_.nearest_sample(value);
    channels_.assign(format_.channels, {});
  }

  void add(Bytes pixels) override {
    const size_t block_bytes = kBlockPixels * format_.pixel_bytes();
    for (size_t at = 0; at < pixels.size(); at += block_bytes) {
      add_block(pixels.subspan(at, std::min(block_bytes, pixels.size() - at)));
    }
  }

  ImageCounts take() override {
    ImageCounts counts;
    for (const Channel& channel : channels_) {
      counts.push_back(
          {channel.sketch.histogram(), channel.ignored, channel.moments, channel.in_range.histogram()});
    }
    channels_.clear();
    return counts;
  }

 private:
  struct Channel {
    BinTable sketch;
    uint64_t ignored = 0;
    Moments moments;
    BinTable in_range;
  };

  void add_block(Bytes pixels) {
    switch (format_.type) {
      case SampleType::u32:
        return add_samples<uint32_t>(pixels);
      case SampleType::i32:
        return add_samples<int32_t>(pixels);
      case SampleType::u64:
        return add_samples<uint64_t>(pixels);
      case SampleType::i64:
        return add_samples<int64_t>(pixels);
      case SampleType::f16:
        return add_samples<Half>(pixels);
      case SampleType::f32:
        return add_samples<float>(pixels);
      default:
        return add_samples<double>(pixels);
    }
  }

  template <typename Sample>
  void add_samples(Bytes pixels) {
    // Holds every sample exactly, and its square without overflow.
    using Real = std::conditional_t<sizeof(Sample) == 8, long double, double>;
    std::vector<Real> left_out;
    for (const long double value : left_out_) {
      if (static_cast<Real>(value) == value) left_out.push_back(static_cast<Real>(value));
    }
    const size_t step = format_.pixel_bytes();
    std::vector<Real> values(pixels.size() / step);
    for (size_t c = 0; c < channels_.size(); ++c) {
      size_t kept = 0;
      for (size_t at = c * sizeof(Sample); at < pixels.size(); at += step) {
        Sample sample{};
        std::memcpy(&sample, &pixels[at], sizeof sample);
        const auto value = static_cast<Real>(sample);
        if (std::isfinite(value) && std::ranges::count(left_out, value) == 0) values[kept++] = value;
      }
      channels_[c].ignored += values.size() - kept;
      add_values(std::span<const Real>(values).first(kept), channels_[c]);
    }
  }

  template <typename Real>
  void add_values(std::span<const Real> values, Channel& channel) const {
    channel.moments.merge(moments_of(values));
    for (const Real value : values) ++channel.sketch[sketch_key(static_cast<double>(value))];
    if (!even_bins_) return;
    for (const Real value : values) ++channel.in_range[even_bins_->slot_of(static_cast<double>(value))];
  }

  CountOptions options_;
  std::optional<EvenBins> even_bins_;
  PixelFormat format_;
  std::vector<long double> left_out_;
  std::vector<Channel> channels_;
};

}  // namespace

std::unique_ptr<ImageTable> make_wide_table(const CountOptions& options) {
  return std::make_unique<WideTable>(options);
}

}  // namespace histo
