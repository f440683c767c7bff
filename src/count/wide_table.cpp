// Counts samples that are too wide for a bin a value: exact moments, a sketch and, with a range, even bins.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <type_traits>
#include <vector>

#include "core/error.hpp"
#include "core/even_bins.hpp"
#include "core/nodata.hpp"
#include "core/samples.hpp"
#include "count/image_tables.hpp"
#include "count/key_counter.hpp"
#include "count/wide_blocks.hpp"

namespace histo {
namespace {

// One channel of a block stays in the first-level cache.
constexpr size_t kBlockPixels = 2048;
// Keys wait in lists until there are about this many in all, and are then counted a channel at a time.
constexpr size_t kWaitingKeys = size_t{1} << 20;

class SketchTable : public WideTable {
 public:
  explicit SketchTable(CountOptions options) : options_(std::move(options)) {}

  void reset(const ImageInfo& image) override {
    if (!even_bins_ || format_.type != image.format.type)
      even_bins_ = EvenBins::requested(image.format, options_);
    format_ = image.format;
    left_out_ = values_left_out(image, options_);
    for (long double& value : left_out_) value = format_.nearest_sample(value);
    has_nodata_ = image.nodata && !options_.keep_nodata;
    counts_.assign(format_.channels, {});
    waiting_.resize(format_.channels);
    for (Waiting& waiting : waiting_) {
      waiting.sketch.clear();
      waiting.in_range.clear();
    }
    bins_ = 0;
    most_bins_ = UINT64_MAX;
  }

  void limit_memory(uint64_t bytes) override { most_bins_ = bytes / sizeof(Bin); }

  void add(Bytes pixels) override { add_masked(pixels, {}); }

  void add_masked(Bytes pixels, Bytes valid) override {
    const size_t block_bytes = kBlockPixels * format_.pixel_bytes();
    with_sample_type(format_.type, [&]<typename Sample>(Sample) {
      if constexpr (sizeof(Sample) >= 4 || std::is_same_v<Sample, Half>) {
        for (size_t at = 0; at < pixels.size(); at += block_bytes) {
          const Bytes block = pixels.subspan(at, std::min(block_bytes, pixels.size() - at));
          const uint8_t* flags = valid.empty() ? nullptr : &valid[at / sizeof(Sample)];
          if constexpr (sizeof(Sample) < 8) {
            add_block<Sample, double>(block, flags);
          } else if (format_.is_intensity() && have_modest_magnitudes(block)) {
            add_block<double, double>(block, flags);
          } else {
            add_block<Sample, long double>(block, flags);
          }
        }
      }
    });
  }

  ImageCounts take() override {
    for (size_t channel = 0; channel < counts_.size(); ++channel) count_keys(channel);
    if (has_many_bands(format_)) waiting_.clear();
    return std::move(counts_);
  }

 private:
  struct Waiting {
    std::vector<uint32_t> sketch;
    std::vector<uint32_t> in_range;
  };

  // Real holds every sample exactly, and its square without overflow.
  template <typename Sample, typename Real>
  void add_block(Bytes pixels, const uint8_t* valid) {
    const size_t step = format_.pixel_bytes();
    auto& block = std::get<std::vector<Real>>(blocks_);
    block.resize(pixels.size() / step);
    for (size_t c = 0; c < counts_.size(); ++c) {
      std::span<Real> values = block;
      const uint8_t* from = &pixels[c * sizeof(Sample)];
      const size_t count = values.size();
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) values[i] = static_cast<Real>(load_sample<Sample>(from + i * step));
      for (size_t i = 0; valid != nullptr && i < values.size(); ++i) {
        if (valid[i * counts_.size() + c] == 0) values[i] = NAN;
      }
      if (!surely_all_count(values)) values = those_that_count<Sample>(values);
      counts_[c].ignored += block.size() - values.size();
      add_values(std::span<const Real>(values), c);
    }
  }

  static bool surely_all_count(std::span<long double> /*values*/) { return false; }

  bool surely_all_count(std::span<double> values) const {
    if (left_out_.empty()) return all_finite_outside(values, 1, 0);
    return std::ranges::all_of(left_out_, [values](long double exact) {
      // Wider than matches_nodata() reaches, also where its sum overflows.
      constexpr double kHuge = 1e30;
      const auto value = static_cast<double>(exact);
      if (std::abs(value) > kHuge) {
        return value < 0 ? all_finite_outside(values, -INFINITY, -kHuge / 2)
                         : all_finite_outside(values, kHuge / 2, INFINITY);
      }
      return all_finite_outside(values, value - std::abs(value) * 1e-5, value + std::abs(value) * 1e-5);
    });
  }

  // Moves them to the front.
  template <typename Sample, typename Real>
  std::span<Real> those_that_count(std::span<Real> values) const {
    const auto keep_if = [&values](auto counts) {
      size_t kept = 0;
      for (const Real value : values) {
        values[kept] = value;
        kept += counts(value) ? 1 : 0;
      }
      values = values.first(kept);
    };
    keep_if([](Real value) { return std::isfinite(value); });
    for (const long double exact : left_out_) {
      const auto unwanted = static_cast<Real>(exact);
      if (unwanted == exact) keep_if([unwanted](Real value) { return value != unwanted; });
    }
    if constexpr (std::is_floating_point_v<Sample>) {
      if (!has_nodata_) return values;
      const auto nodata = static_cast<Sample>(left_out_.back());
      keep_if([nodata](Real value) { return !matches_nodata(static_cast<Sample>(value), nodata); });
    }
    return values;
  }

  template <typename Real>
  void add_values(std::span<const Real> values, size_t channel) {
    counts_[channel].moments.merge(moments_of(values));
    auto& [sketch, in_range] = waiting_[channel];
    sketch.resize(sketch.size() + values.size());
    write_keys(format_, values, sketch.data() + sketch.size() - values.size());
    if (even_bins_) {
      for (const Real value : values) in_range.push_back(even_bins_->slot_of(static_cast<double>(value)));
    }
    // Counting goes over the bins so far, so it waits for at least as many keys.
    if (sketch.size() >= std::max(kWaitingKeys / counts_.size(), bins_of(channel))) count_keys(channel);
  }

  size_t bins_of(size_t channel) const {
    return counts_[channel].histogram.size() + counts_[channel].in_range.size();
  }

  void count_keys(size_t channel) {
    const auto count = [this](std::vector<uint32_t>& keys, Histogram& histogram) {
      if (!keys.empty()) key_counter_.add(keys, histogram);
      keys.clear();
    };
    bins_ -= bins_of(channel);
    count(waiting_[channel].sketch, counts_[channel].histogram);
    count(waiting_[channel].in_range, counts_[channel].in_range);
    bins_ += bins_of(channel);
    if (bins_ > most_bins_ && (has_many_bands(format_) || format_.is_intensity())) {
      throw FileError(std::string(format_.is_intensity() ? "counting its values" : "counting its bands") +
                      " needs more memory than the limit; --max-image-memory raises it");
    }
  }

  CountOptions options_;
  std::optional<EvenBins> even_bins_;
  PixelFormat format_;
  std::vector<long double> left_out_;
  bool has_nodata_ = false;  // as the last of those
  ImageCounts counts_;
  std::vector<Waiting> waiting_;
  uint64_t bins_ = 0;
  uint64_t most_bins_ = 0;
  std::tuple<std::vector<double>, std::vector<long double>> blocks_;
  KeyCounter key_counter_;
};

}  // namespace

std::unique_ptr<WideTable> make_wide_table(const CountOptions& options) {
  return std::make_unique<SketchTable>(options);
}

}  // namespace histo
