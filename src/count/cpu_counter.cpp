#include "count/cpu_counter.hpp"

namespace histo {
namespace {

// Fits in the second-level cache beside the counters and the decoder's own rows.
constexpr size_t kRowBytes = size_t{64} << 10;
// Up to here, keeping a 16-bit image's pixels is cheaper than going over its bins.
constexpr uint64_t kSmallWordPixels = 1U << 17;
constexpr uint64_t kSmallWordBytes = 16U << 20;
// Datasets have a few formats and nodata values. One that has more does not keep a pool for each.
constexpr size_t kMaxPools = 16;

}  // namespace

std::span<uint8_t> CpuCounter::reserve(size_t min_bytes) {
  if (rows_.size() < std::max(min_bytes, kRowBytes)) rows_.resize(std::max(min_bytes, kRowBytes));
  return std::span(rows_).first(std::max(min_bytes, kRowBytes));
}

void CpuCounter::drain() {
  for (const auto& [key, pool] : pools_) totals_.add_samples(key.format, key.counts(pool.span(), options_));
  pools_.clear();
}

void CpuCounter::start(const ImageInfo& image, uint64_t pixels, bool may_pool) {
  table_to_pool_ = nullptr;
  if (image.format.is_wide()) {
    table_ = wide_table_.get();
  } else {
    ExactTable& table = exact_table_for(image.format, pixels);
    table_ = &table;
    if (may_pool) table_to_pool_ = &table;
    key_ = PoolKey::of(image);
  }
  table_->reset(image);
}

std::shared_ptr<Receipt> CpuCounter::finish() {
  if (table_to_pool_ != nullptr) {
    table_to_pool_->take_into(pool_for(key_));
    return nullptr;
  }
  auto receipt = std::make_shared<Receipt>();
  receipt->counts = table_->take();
  return receipt;
}

ExactTable& CpuCounter::exact_table_for(PixelFormat format, uint64_t pixels) {
  if (format.sample_bytes() == 1) return *byte_table_;
  const bool is_small = pixels <= kSmallWordPixels && pixels * format.pixel_bytes() <= kSmallWordBytes;
  return is_small ? *small_word_table_ : *large_word_table_;
}

std::span<uint64_t> CpuCounter::pool_for(const PoolKey& key) {
  if (pools_.size() == kMaxPools && !pools_.contains(key)) drain();
  return pools_.try_emplace(key, key.counters()).first->second.span();
}

}  // namespace histo
