#include "codec/color_conversion.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "codec/format_decoder.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

using Convert = void (*)(const uint8_t* from, size_t pixels, uint8_t* into);
using Rgb = std::array<uint32_t, 3>;

template <ColorModel kModel, typename Sample>
Rgb to_rgb(const Sample* pixel) {
  if constexpr (kModel == ColorModel::gray || kModel == ColorModel::graya) {
    return {pixel[0], pixel[0], pixel[0]};
  } else if constexpr (kModel == ColorModel::cmyk) {
    const uint32_t white = 255 - pixel[3];
    const auto light = [white](uint32_t ink) { return white - (ink * white + 127) / 255; };
    return {light(pixel[0]), light(pixel[1]), light(pixel[2])};
  } else {
    return {pixel[0], pixel[1], pixel[2]};
  }
}

// ITU-R 601 weights in 16 fraction bits. They sum to one, so gray stays as it is and 16 bits do not overflow.
uint32_t luma(const Rgb& rgb) { return (rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16; }

template <typename Sample, ColorModel kModel, size_t kChannels, bool kToGray>
void convert(const uint8_t* from, size_t pixels, uint8_t* into) {
  const auto* in = reinterpret_cast<const Sample*>(from);
  auto* out = reinterpret_cast<Sample*>(into);
  for (size_t i = 0; i < pixels; ++i) {
    const Rgb rgb = to_rgb<kModel>(in + i * kChannels);
    if constexpr (kToGray) {
      out[i] = static_cast<Sample>(luma(rgb));
    } else {
      for (size_t c = 0; c < rgb.size(); ++c) out[i * rgb.size() + c] = static_cast<Sample>(rgb[c]);
    }
  }
}

template <typename Sample, bool kToGray>
Convert conversion_from(ColorModel model) {
  switch (model) {
    case ColorModel::gray:
      return convert<Sample, ColorModel::gray, 1, kToGray>;
    case ColorModel::graya:
      return convert<Sample, ColorModel::graya, 2, kToGray>;
    case ColorModel::rgb:
      return convert<Sample, ColorModel::rgb, 3, kToGray>;
    case ColorModel::rgba:
      return convert<Sample, ColorModel::rgba, 4, kToGray>;
    default:
      return convert<uint8_t, ColorModel::cmyk, 4, kToGray>;
  }
}

Convert conversion(PixelFormat from, PixelFormat to) {
  const bool to_gray = to.model == ColorModel::gray;
  if (from.type == SampleType::u8) {
    return (to_gray ? conversion_from<uint8_t, true> : conversion_from<uint8_t, false>)(from.model);
  }
  return (to_gray ? conversion_from<uint16_t, true> : conversion_from<uint16_t, false>)(from.model);
}

class ConvertingSink : public PixelSink {
 public:
  ConvertingSink(PixelFormat from, PixelFormat to, PixelSink& next)
      : convert_(conversion(from, to)),
        from_bytes_(from.pixel_bytes()),
        to_bytes_(to.pixel_bytes()),
        next_(next) {}

  std::span<uint8_t> reserve(size_t min_bytes) override {
    constexpr size_t kCachedBytes = size_t{32} << 10;
    if (capacity_ < min_bytes) {
      capacity_ = std::max(min_bytes, kCachedBytes);
      band_ = make_buffer(capacity_);
    }
    return {band_.get(), capacity_};
  }

  void commit(size_t bytes) override { write({band_.get(), bytes}, from_bytes_); }

  void write(std::span<const uint8_t> pixels, size_t /*pixel_bytes*/) override {
    while (!pixels.empty()) {
      const auto room = next_.reserve(to_bytes_);
      const size_t count = std::min(pixels.size() / from_bytes_, room.size() / to_bytes_);
      convert_(pixels.data(), count, room.data());
      next_.commit(count * to_bytes_);
      pixels = pixels.subspan(count * from_bytes_);
    }
  }

 private:
  Convert convert_;
  size_t from_bytes_;
  size_t to_bytes_;
  PixelSink& next_;
  Buffer band_;
  size_t capacity_ = 0;
};

class ConvertingDecoder : public Decoder {
 public:
  ConvertingDecoder(std::unique_ptr<Decoder> inner, ColorModel model)
      : inner_(std::move(inner)), info_(inner_->info()) {
    info_.format = PixelFormat::of(model, info_.format.type);
  }

  const ImageInfo& info() const override { return info_; }
  size_t parts() const override { return inner_->parts(); }
  uint64_t pixels_in(size_t part) const override { return inner_->pixels_in(part); }
  std::vector<std::string> warnings() const override { return inner_->warnings(); }

  void decode(size_t part, PixelSink& sink) override {
    if (info_.format.model == ColorModel::index) return inner_->decode(part, sink);  // only the name changes
    ConvertingSink converting(inner_->info().format, info_.format, sink);
    inner_->decode(part, converting);
  }

 private:
  std::unique_ptr<Decoder> inner_;
  ImageInfo info_;
};

}  // namespace

std::unique_ptr<Decoder> convert_color(std::unique_ptr<Decoder> decoder, ColorMode color) {
  if (color == ColorMode::native) return decoder;
  const PixelFormat stored = decoder->info().format;
  if (color == ColorMode::index) {
    if (stored.model != ColorModel::gray) {
      throw FileError("--color=index needs a palette or gray image, and this one is " + stored.name());
    }
    return std::make_unique<ConvertingDecoder>(std::move(decoder), ColorModel::index);
  }
  const ColorModel wanted = color == ColorMode::rgb ? ColorModel::rgb : ColorModel::gray;
  if (stored.model == wanted || stored.model == ColorModel::bands) return decoder;
  return std::make_unique<ConvertingDecoder>(std::move(decoder), wanted);
}

}  // namespace histo
