#include "device/staging_counter.hpp"

#include <algorithm>
#include <utility>

namespace histo {

size_t StagingCounter::capacity(PixelFormat format, bool pooled) const {
  return Batch::capacity(ring_.settings().slot_bytes, ring_.device().work_bytes(), format, pooled);
}

bool StagingCounter::takes(PixelFormat format) const {
  return !format.is_wide() && capacity(format, false) != 0;
}

std::optional<uint64_t> StagingCounter::pool_for(const PoolKey& key, bool may_pool) {
  if (!may_pool) return std::nullopt;
  const auto known = known_pools_.find(key);
  return known != known_pools_.end() ? known->second : known_pools_[key] = ring_.pool_for(key);
}

Batch& StagingCounter::batch() {
  if (!lease_) lease_.emplace(ring_.acquire());
  return lease_->batch();
}

void StagingCounter::submit() {
  if (!lease_ || lease_->batch().empty()) return;
  bytes_staged_ += lease_->batch().payload_bytes();
  tickets_.push_back(ring_.submit(*std::exchange(lease_, std::nullopt)));
}

void StagingCounter::end_image() {
  if (ring_.settings().batch_per_image) submit();
}

std::vector<Ring::Ticket> StagingCounter::flush() {
  submit();
  lease_.reset();
  return std::exchange(tickets_, {});
}

void StagingCounter::start(const ImageInfo& image, uint64_t pixels, bool may_pool) {
  format_ = image.format;
  // An image that goes in several batches may yet fail after the first, so its pieces stay out of the pools.
  const bool fits_in_slot = pixels <= capacity(format_, true) / format_.pixel_bytes();
  destination_ = {pool_for(PoolKey::of(image), may_pool && fits_in_slot)};
  if (!destination_.pool) destination_.receipt = std::make_shared<Receipt>();
  const uint64_t most_pixels = capacity(format_, destination_.pool.has_value()) / format_.pixel_bytes();
  open_piece(std::min(pixels, most_pixels) * format_.pixel_bytes());
}

void StagingCounter::open_piece(uint64_t min_bytes) {
  const bool pooled = destination_.pool.has_value();
  if (batch().pixel_room(format_, pooled).size() < min_bytes) submit();
  room_ = batch().pixel_room(format_, pooled);
  filled_ = 0;
}

void StagingCounter::close_piece() {
  if (filled_ != 0) batch().add_pixels(format_, filled_, destination_);
}

std::span<uint8_t> StagingCounter::reserve(size_t min_bytes) {
  overflow_is_lent_ = room_.size() - filled_ < std::max<size_t>(min_bytes, 1);
  if (!overflow_is_lent_) return room_.subspan(filled_);
  overflow_.resize(std::max(min_bytes, format_.pixel_bytes()));
  return overflow_;
}

void StagingCounter::take_reserved(size_t bytes) {
  if (overflow_is_lent_) {
    take({overflow_.data(), bytes});
  } else {
    filled_ += bytes;
  }
}

void StagingCounter::take(std::span<const uint8_t> pixels) {
  while (!pixels.empty()) {
    if (filled_ == room_.size()) {
      close_piece();
      submit();
      open_piece(format_.pixel_bytes());
    }
    const size_t bytes = std::min(pixels.size(), room_.size() - filled_);
    std::copy_n(pixels.data(), bytes, &room_[filled_]);
    filled_ += bytes;
    pixels = pixels.subspan(bytes);
  }
}

std::shared_ptr<Receipt> StagingCounter::finish() {
  close_piece();
  end_image();
  return std::move(destination_.receipt);
}

std::shared_ptr<Receipt> StagingCounter::add_pinned(PixelFormat format, Bytes pixels, bool may_pool) {
  Destination destination{pool_for({format}, may_pool)};
  if (!destination.pool) destination.receipt = std::make_shared<Receipt>();
  const size_t batch_bytes = ring_.settings().outside_bytes;
  size_t most_pixels = std::max<size_t>(batch_bytes / format.pixel_bytes(), 1);
  while (!pixels.empty()) {
    const Bytes piece = pixels.first(std::min(pixels.size(), most_pixels * format.pixel_bytes()));
    if (batch().payload_bytes() + piece.size() > batch_bytes) submit();
    if (batch().add_outside_pixels(format, piece, destination)) {
      pixels = pixels.subspan(piece.size());
    } else if (batch().empty()) {
      most_pixels = capacity(format, destination.pool.has_value()) / format.pixel_bytes();
    } else {
      submit();
    }
  }
  end_image();
  return destination.receipt;
}

std::shared_ptr<Receipt> StagingCounter::add_jpeg(const jpeg::Frame& frame, PixelFormat format, Bytes file,
                                                  bool may_pool) {
  const jpeg::Job job{.channels = format.channels, .frame = frame};
  if (!Batch::holds_jpeg(ring_.device().work_bytes(), job, file.size())) return nullptr;
  const Destination destination{pool_for({format}, may_pool), std::make_shared<Receipt>()};
  const auto add_to_slot = [&] { return batch().add_jpeg(job, file, nullptr, destination); };
  if (!add_to_slot()) {
    submit();
    if (!add_to_slot()) {  // too large for any slot: it is a batch of its own
      const auto copy = std::make_shared<const std::vector<uint8_t>>(file.begin(), file.end());
      batch().add_jpeg(job, *copy, copy, destination);
      submit();
    }
  }
  end_image();
  return destination.receipt;
}

}  // namespace histo
