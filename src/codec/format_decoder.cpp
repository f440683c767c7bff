#include "codec/format_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace histo {
namespace {

std::string size_text(double bytes) {
  constexpr double kKiB = 1024;
  if (bytes < kKiB * kKiB) return fmt::format("{:.0f} KiB", std::ceil(bytes / kKiB));
  if (bytes < kKiB * kKiB * kKiB) return fmt::format("{:.1f} MiB", bytes / (kKiB * kKiB));
  return fmt::format("{:.2f} GiB", bytes / (kKiB * kKiB * kKiB));
}

}  // namespace

std::vector<std::string> FormatDecoder::warnings() const {
  const std::lock_guard lock(warnings_mutex_);
  return warnings_;
}

void FormatDecoder::describe(PixelFormat format, uint32_t width, uint32_t height) {
  if (width == 0 || height == 0) throw FileError(fmt::format("the image is {}x{} pixels", width, height));
  check_bands(format.channels);
  check_pixels(Amount{1} * width * height);
  info_.format = format;
  info_.width = width;
  info_.height = height;
}

void FormatDecoder::check_pixels(Amount pixels) const {
  if (pixels <= static_cast<Amount>(settings_.limits.pixels)) return;
  throw FileError(fmt::format("the image has {:.0f} pixels, over the limit of {}; --max-pixels raises it",
                              pixels, settings_.limits.pixels));
}

void FormatDecoder::check_bands(uint32_t bands) const {
  if (bands <= settings_.limits.bands) return;
  throw FileError(fmt::format("the image has {} bands, over the limit of {}; --max-bands raises it", bands,
                              settings_.limits.bands));
}

void FormatDecoder::need_memory(Amount bytes) {
  const auto limit = static_cast<Amount>(settings_.limits.image_memory);
  if (bytes > limit) {
    throw FileError(
        fmt::format("decoding needs {} of memory, over the limit of {}; --max-image-memory raises it",
                    size_text(bytes), size_text(limit)));
  }
  memory_ = std::max(memory_, static_cast<uint64_t>(bytes));
}

void FormatDecoder::warn(const std::string& warning) {
  const std::lock_guard lock(warnings_mutex_);
  // Sorted, because parts finish in any order.
  const auto place = std::lower_bound(warnings_.begin(), warnings_.end(), warning);
  if (place == warnings_.end() || *place != warning) warnings_.insert(place, warning);
}

void throw_ends_early(std::string_view format, uint64_t row, uint64_t rows) {
  throw FileError(fmt::format("{} data ends early, at row {} of {}", format, row, rows));
}

}  // namespace histo
