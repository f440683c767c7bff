#include "count/counter.hpp"

#include "core/error.hpp"

namespace histo {

PoolKey PoolKey::of(const ImageInfo& image) {
  return {image.format, image.nodata ? image.format.bin_of(*image.nodata) : std::nullopt};
}

ImageCounts PoolKey::counts(std::span<const uint64_t> table, const CountOptions& options) const {
  ImageInfo image{format};
  if (nodata_bin) image.nodata = value_of(format, *nodata_bin);
  ImageCounts channels = from_dense(format, table);
  leave_out(channels, image, options);
  return channels;
}

bool operator<(const PoolKey& a, const PoolKey& b) {
  return a.format != b.format ? a.format < b.format : a.nodata_bin < b.nodata_bin;
}

void Counter::begin(const ImageInfo& image, uint64_t pixels, bool may_pool) {
  pixel_bytes_ = image.format.pixel_bytes();
  pixels_due_ = pixels;
  start(image, pixels, may_pool);
}

std::shared_ptr<Receipt> Counter::end() {
  if (pixels_due_ != 0) throw FileError("the image has fewer pixels than its header says");
  return finish();
}

void Counter::commit(size_t bytes) {
  expect(bytes);
  take_reserved(bytes);
}

void Counter::write(std::span<const uint8_t> pixels, size_t /*pixel_bytes*/) {
  expect(pixels.size());
  take(pixels);
}

void Counter::expect(size_t bytes, uint64_t times) {
  if (cancel_ != nullptr && *cancel_) throw Cancelled();
  if (bytes % pixel_bytes_ != 0 || bytes / pixel_bytes_ * times > pixels_due_) {
    throw FileError("the image has other pixels than its header says");
  }
  pixels_due_ -= bytes / pixel_bytes_ * times;
}

}  // namespace histo
