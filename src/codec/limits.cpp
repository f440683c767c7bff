#include "codec/limits.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/error.hpp"
#include "count/image_tables.hpp"

namespace histo {
namespace {

std::string size_text(double bytes) {
  constexpr double kKiB = 1024;
  if (bytes < kKiB * kKiB) return fmt::format("{:.0f} KiB", std::ceil(bytes / kKiB));
  if (bytes < kKiB * kKiB * kKiB) return fmt::format("{:.1f} MiB", bytes / (kKiB * kKiB));
  return fmt::format("{:.2f} GiB", bytes / (kKiB * kKiB * kKiB));
}

}  // namespace

ImageInfo checked_info(PixelFormat format, uint32_t width, uint32_t height, const Limits& limits) {
  if (width == 0 || height == 0) throw FileError(fmt::format("the image is {}x{} pixels", width, height));
  check_bands(format.channels, limits);
  check_pixels(Amount{1} * width * height, limits);
  check_memory(static_cast<Amount>(table_bytes(format)), limits, "counting its bands");
  return {format, width, height};
}

void check_pixels(Amount pixels, const Limits& limits) {
  if (pixels <= static_cast<Amount>(limits.pixels)) return;
  throw FileError(fmt::format("the image has {:.0f} pixels, over the limit of {}; --max-pixels raises it",
                              pixels, limits.pixels));
}

void check_bands(uint32_t bands, const Limits& limits) {
  if (bands <= limits.bands) return;
  throw FileError(fmt::format("the image has {} bands, over the limit of {}; --max-bands raises it", bands,
                              limits.bands));
}

void check_memory(Amount bytes, const Limits& limits, std::string_view work) {
  const auto limit = static_cast<Amount>(limits.image_memory);
  if (bytes <= limit) return;
  throw FileError(fmt::format("{} needs {} of memory, over the limit of {}; --max-image-memory raises it",
                              work, size_text(bytes), size_text(limit)));
}

void throw_ends_early(std::string_view format, uint64_t row, uint64_t rows) {
  throw FileError(fmt::format("{} data ends early, at row {} of {}", format, row, rows));
}

}  // namespace histo
