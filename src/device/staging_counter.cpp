#include "device/staging_counter.hpp"

#include <algorithm>
#include <utility>

namespace histo {

size_t StagingCounter::capacity(PixelFormat format, bool pooled) const {
  return Parcel::capacity(ring_.settings().slot_bytes, ring_.device(), format, pooled);
}

bool StagingCounter::takes(PixelFormat format) const {
  return format.is_dense() && capacity(format, false) != 0;
}

std::optional<uint64_t> StagingCounter::offset_of(const Pool& pool, uint32_t range_slots) {
  if (!pool || ring_.settings().batch_per_image) return std::nullopt;
  const auto [known, is_new] = known_pools_.try_emplace(*pool);
  if (is_new) known->second = ring_.pools().hold(*pool, range_slots);
  return known->second ? std::optional(known->second->offset()) : std::nullopt;
}

Destination StagingCounter::destination_of(const GpuPlan& plan, size_t part, const FilePool& file_pool) {
  const Pool& pool = file_pool.pool;
  // One part may be rejected after another has been counted.
  const bool is_pooled = pool && plan.parts.size() == 1;
  Destination destination{.pool = is_pooled ? offset_of(pool, plan.range_slots) : std::nullopt};
  if (destination.pool) destination.row = file_pool.row;
  for (const GpuStep& step : plan.parts[part].steps) {
    destination.class_pools.push_back(is_pooled && step.classes
                                          ? offset_of(pool->of(step.classes->selection), plan.range_slots)
                                          : std::nullopt);
  }
  return destination;
}

Parcel& StagingCounter::parcel() {
  if (!lease_) lease_.emplace(ring_.acquire());
  return lease_->parcel;
}

void StagingCounter::submit() {
  if (!lease_ || lease_->parcel.empty()) return;
  bytes_staged_ += lease_->parcel.payload_bytes();
  Ring::Lease lease = std::move(*lease_);
  lease_.reset();
  for (const auto& [key, hold] : known_pools_) {
    if (key.subset) lease.pools.push_back(hold);
  }
  tickets_.push_back(ring_.submit(std::move(lease)));
}

void StagingCounter::end_image() {
  if (ring_.settings().batch_per_image) submit();
}

std::vector<Ring::Ticket> StagingCounter::flush() {
  submit();
  lease_.reset();
  return std::exchange(tickets_, {});
}

void StagingCounter::start(const ImageInfo& image, uint64_t pixels, const Pool& pool) {
  format_ = image.format;
  // An image that goes in several parcels may yet fail after the first, so its pieces stay out of the pools.
  const bool fits_in_slot = pixels <= capacity(format_, true) / format_.pixel_bytes();
  destination_ = {fits_in_slot ? offset_of(pool) : std::nullopt};
  if (!destination_.pool) destination_.receipt = std::make_shared<Receipt>();
  const uint64_t most_pixels = capacity(format_, destination_.pool.has_value()) / format_.pixel_bytes();
  open_piece(std::min(pixels, most_pixels) * format_.pixel_bytes());
}

void StagingCounter::open_piece(uint64_t min_bytes) {
  const bool pooled = destination_.pool.has_value();
  if (parcel().pixel_room(format_, pooled).size() < min_bytes) submit();
  room_ = parcel().pixel_room(format_, pooled);
  filled_ = 0;
}

void StagingCounter::close_piece() {
  if (filled_ != 0) parcel().add_pixels(format_, filled_, destination_);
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

std::shared_ptr<Receipt> StagingCounter::add_pinned(PixelFormat format, Bytes pixels, const Pool& pool) {
  Destination destination{offset_of(pool)};
  if (!destination.pool) destination.receipt = std::make_shared<Receipt>();
  const size_t parcel_bytes = ring_.settings().outside_bytes;
  size_t most_pixels = std::max<size_t>(parcel_bytes / format.pixel_bytes(), 1);
  while (!pixels.empty()) {
    const Bytes piece = pixels.first(std::min(pixels.size(), most_pixels * format.pixel_bytes()));
    if (parcel().payload_bytes() + piece.size() > parcel_bytes) submit();
    if (parcel().add_outside_pixels(format, piece, destination)) {
      pixels = pixels.subspan(piece.size());
    } else if (parcel().empty()) {
      most_pixels = capacity(format, destination.pool.has_value()) / format.pixel_bytes();
    } else {
      submit();
    }
  }
  end_image();
  return destination.receipt;
}

bool StagingCounter::takes(const GpuPlan& plan, const FilePool& pool) {
  for (size_t part = 0; part < plan.parts.size(); ++part) {
    if (!Parcel::holds(ring_.settings().slot_bytes, ring_.device(), plan, part,
                       destination_of(plan, part, pool)))
      return false;
  }
  return true;
}

std::shared_ptr<Receipt> StagingCounter::add_part(const GpuPlan& plan, size_t part, const FilePool& pool) {
  for (;; submit()) {
    if (std::shared_ptr<Receipt> receipt = try_add_part(plan, part, pool)) return receipt;
  }
}

std::shared_ptr<Receipt> StagingCounter::try_add_part(const GpuPlan& plan, size_t part,
                                                      const FilePool& pool) {
  Destination destination = destination_of(plan, part, pool);
  destination.receipt = std::make_shared<Receipt>();
  if (!parcel().add_part(plan, part, destination)) return nullptr;
  end_image();
  return std::move(destination.receipt);
}

std::span<uint8_t> StagingCounter::part_room(size_t bytes) {
  if (parcel().part_room(bytes).empty()) submit();
  return parcel().part_room(bytes);
}

}  // namespace histo
