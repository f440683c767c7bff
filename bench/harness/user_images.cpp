#include "bench/harness/user_images.hpp"

#include <array>

#include "core/error.hpp"
#include "core/totals.hpp"
#include "dataset/listing.hpp"

namespace histo::bench {
namespace {

class VectorSink : public PixelSink {
 public:
  std::span<uint8_t> reserve(size_t min_bytes) override {
    constexpr size_t kLeastRoom = 65536;
    pixels_.resize(used_ + std::max(min_bytes, kLeastRoom));
    return std::span(pixels_).subspan(used_);
  }
  void commit(size_t bytes) override { used_ += bytes; }

  std::vector<uint8_t> pixels() const { return {pixels_.begin(), pixels_.begin() + used_}; }

 private:
  std::vector<uint8_t> pixels_;
  size_t used_ = 0;
};

}  // namespace

std::optional<DecodedImages::Image> decode_image(const Item& input, const Codecs& codecs, size_t most_bytes) {
  const OpenItem file = open_item(input);
  std::array<uint8_t, kSniffBytes> buffer{};
  const auto head = std::span(buffer).first(std::min<size_t>(kSniffBytes, file.bytes->size()));
  file.bytes->read_at(0, head);
  const FileType type = sniff(head, input.path);
  if (!type.is_image()) return std::nullopt;
  const auto decoder = codecs.open(*type.format, *file.bytes, {});
  const PixelFormat format = decoder->info().format;
  uint64_t pixels = 0;
  for (size_t part = 0; part < decoder->parts(); ++part) pixels += decoder->pixels_in(part);
  if (format.is_wide() || pixels > most_bytes / format.pixel_bytes()) return std::nullopt;
  VectorSink sink;
  for (size_t part = 0; part < decoder->parts(); ++part) decoder->decode(part, sink);
  return DecodedImages::Image{format, sink.pixels()};
}

std::vector<PixelSpan> DecodedImages::views() const {
  std::vector<PixelSpan> views;
  views.reserve(images.size());
  for (const Image& image : images) views.push_back({image.format, image.pixels});
  return views;
}

size_t DecodedImages::bytes() const {
  size_t bytes = 0;
  for (const Image& image : images) bytes += image.pixels.size();
  return bytes;
}

std::vector<Group> DecodedImages::groups() const {
  Totals totals;
  for (const auto& [format, pixels] : images) {
    totals.add_image(format, from_dense(format, count_naively(format, pixels)));
  }
  return totals.take_groups();
}

DecodedImages decode_images(const std::vector<std::string>& paths, ColorMode color, size_t most_bytes) {
  const Limits limits;
  const Codecs codecs({.color = color, .keep_nodata = true}, limits, nullptr);
  Listing listing({.paths = paths}, limits);
  DecodedImages decoded;
  size_t room = most_bytes;
  while (const std::optional<Entry> entry = listing.next()) {
    const Item* input = std::get_if<Item>(&*entry);
    if (input == nullptr) continue;
    try {
      std::optional<DecodedImages::Image> image = decode_image(*input, codecs, most_bytes);
      if (!image) continue;
      if (image->pixels.size() > room) break;
      room -= image->pixels.size();
      decoded.images.push_back(std::move(*image));
    } catch (const FileError&) {
      continue;
    }
  }
  return decoded;
}

std::vector<uint8_t> decode_rgb_pixels(const std::vector<std::string>& paths) {
  std::vector<uint8_t> rgb;
  if (paths.empty()) return rgb;
  for (const auto& [format, pixels] : decode_images(paths, ColorMode::rgb, size_t{64} << 20).images) {
    if (format == kRgb8) rgb.insert(rgb.end(), pixels.begin(), pixels.end());
  }
  return rgb;
}

}  // namespace histo::bench
