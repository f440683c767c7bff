#include "count/cpu_counter.hpp"

#include <algorithm>

#include "core/samples.hpp"

namespace histo {
namespace {

// Fits in the second-level cache beside the counters and the decoder's own rows.
constexpr size_t kRowBytes = size_t{64} << 10;
// Up to here, keeping a 16-bit image's pixels is cheaper than going over its bins.
constexpr uint64_t kSmallWordPixels = 1U << 17;
constexpr uint64_t kSmallWordBytes = 16U << 20;
// Layers take turns, so each needs its pool kept. Past both of these bounds, all go to the totals.
constexpr size_t kMaxPools = 16;
constexpr size_t kMaxPoolCounters = size_t{64} << 16;

// Copies one channel with zeros for its masked samples, and returns how many those are.
template <typename Sample>
uint64_t zero_masked(Bytes pixels, Bytes valid, size_t channel, size_t channels, uint8_t* into) {
  uint64_t masked = 0;
  for (size_t i = channel; i < valid.size(); i += channels) {
    const Sample sample = load_sample<Sample>(&pixels[i * sizeof(Sample)]) * valid[i];
    std::memcpy(into + i * sizeof sample, &sample, sizeof sample);
    masked += valid[i] ^ 1;
  }
  return masked;
}

// Of the counts of one pixel.
void multiply(ImageCounts& counts, uint64_t times) {
  for (ChannelCounts& channel : counts) {
    for (Bin& bin : channel.histogram) bin.count *= times;
    for (Bin& bin : channel.in_range) bin.count *= times;
    channel.ignored *= times;
    channel.moments.count *= times;
  }
}

}  // namespace

std::span<uint8_t> CpuCounter::reserve(size_t min_bytes) {
  if (rows_.size() < std::max(min_bytes, kRowBytes)) rows_.resize(std::max(min_bytes, kRowBytes));
  return std::span(rows_).first(std::max(min_bytes, kRowBytes));
}

void CpuCounter::write_scaled(Bytes samples, const Rescale& rescale) {
  if (!ScaledTable::takes(rescale)) return PixelSink::write_scaled(samples, rescale);
  expect(sizeof(double), samples.size() / rescale.sample_bytes());
  if (!scaled_table_) scaled_table_.emplace(options_);
  scaled_table_->add(samples, rescale);
}

void CpuCounter::write_masked(Bytes pixels, Bytes valid) {
  expect(pixels.size());
  table_to_pool_ = nullptr;
  add_masked(pixels, valid);
}

void CpuCounter::repeat(Bytes pixel, uint64_t times, Bytes valid) {
  expect(pixel.size(), times);
  table_to_pool_ = nullptr;
  std::string key(pixel.size() + image_.format.channels, 1);
  std::ranges::copy(valid, std::ranges::copy(pixel, key.begin()).out);
  if (times > 0) repeats_[key] += times;
}

void CpuCounter::limit_memory(uint64_t bytes) {
  wide_table_->limit_memory(bytes);
  if (table_bytes(image_.format) > bytes / kMaxPools) table_to_pool_ = nullptr;
}

void CpuCounter::drain() {
  for (const auto& [key, pool] : pools_)
    totals_.add_samples(key, key.counts(from_dense(key.format, pool.span()), options_));
  pools_.clear();
  pool_counters_ = 0;
}

void CpuCounter::start(const ImageInfo& image, uint64_t pixels, const Pool& pool) {
  image_ = image;
  false_zeros_.clear();
  repeats_.clear();
  table_to_pool_ = nullptr;
  if (image.format.is_wide()) {
    table_ = wide_table_.get();
  } else if (!image.format.is_dense()) {
    table_ = color_table_.get();
  } else {
    ExactTable& table = exact_table_for(image.format, pixels);
    table_ = &table;
    // Each thread would need a table for each subset, and decoding dwarfs what they save.
    if (pool && !pool->subset) {
      table_to_pool_ = &table;
      key_ = *pool;
    }
  }
  table_->reset(image);
  if (scaled_table_) scaled_table_->reset();
}

std::shared_ptr<Receipt> CpuCounter::finish() {
  if (table_to_pool_ != nullptr) {
    table_to_pool_->take_into(pool_for(key_));
    return nullptr;
  }
  auto receipt = std::make_shared<Receipt>();
  receipt->counts = take_counts();
  if (scaled_table_ && image_.format.is_intensity()) receipt->counts[0].merge(scaled_table_->take());
  const size_t pixel_bytes = image_.format.pixel_bytes();
  for (const auto& [key, times] : repeats_) {
    table_ = image_.format.is_dense() ? &exact_table_for(image_.format, 1) : table_;
    table_->reset(image_);
    const Bytes bytes(reinterpret_cast<const uint8_t*>(key.data()), key.size());
    add_masked(bytes.first(pixel_bytes), bytes.subspan(pixel_bytes));
    ImageCounts counts = take_counts();
    multiply(counts, times);
    merge(receipt->counts, counts);
  }
  return receipt;
}

void CpuCounter::add_masked(Bytes pixels, Bytes valid) {
  if (image_.format.is_wide()) return wide_table_->add_masked(pixels, valid);
  const size_t bytes = image_.format.sample_bytes();
  const auto zero = bytes == 1   ? zero_masked<uint8_t>
                    : bytes == 2 ? zero_masked<uint16_t>
                                 : zero_masked<uint32_t>;
  zeroed_.resize(pixels.size());
  false_zeros_.resize(image_.format.channels);
  for (size_t c = 0; c < false_zeros_.size(); ++c) {
    false_zeros_[c] += zero(pixels, valid, c, false_zeros_.size(), zeroed_.data());
  }
  table_->add(zeroed_);
}

ImageCounts CpuCounter::take_counts() {
  ImageCounts counts = table_->take();
  const auto zero_key = static_cast<uint32_t>(-image_.format.lowest_value());
  for (size_t c = 0; c < false_zeros_.size(); ++c) {
    if (false_zeros_[c] == 0) continue;
    Histogram& histogram = counts[c].histogram;
    const auto zeros = std::ranges::lower_bound(histogram, zero_key, {}, &Bin::key);
    counts[c].ignored += false_zeros_[c];
    zeros->count -= false_zeros_[c];
    if (zeros->count == 0) histogram.erase(zeros);
  }
  false_zeros_.clear();
  return counts;
}

ExactTable& CpuCounter::exact_table_for(PixelFormat format, uint64_t pixels) {
  if (format.sample_bytes() == 1) return *byte_table_;
  const bool is_small = pixels <= kSmallWordPixels && pixels * format.pixel_bytes() <= kSmallWordBytes;
  return is_small ? *small_word_table_ : *large_word_table_;
}

std::span<uint64_t> CpuCounter::pool_for(const PoolKey& key) {
  if (const auto pool = pools_.find(key); pool != pools_.end()) return pool->second.span();
  if (pools_.size() >= kMaxPools && pool_counters_ + key.counters() > kMaxPoolCounters) drain();
  pool_counters_ += key.counters();
  return pools_.try_emplace(key, key.counters()).first->second.span();
}

}  // namespace histo
