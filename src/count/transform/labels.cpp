#include "count/transform/labels.hpp"

#include <utility>

#include "core/error.hpp"
#include "count/samples.hpp"

namespace histo {

void LabelTransform::write(Bytes pixels, size_t pixel_bytes) {
  constexpr size_t kPixelsInPiece = 8192;
  for (; !pixels.empty(); pixels = pixels.subspan(labels_.size() / to_.pixel_bytes() * pixel_bytes)) {
    convert(pixels.first(std::min(pixels.size(), kPixelsInPiece * pixel_bytes)), {});
    next_.write(labels_, to_.pixel_bytes());
  }
}

void LabelTransform::write_masked(Bytes pixels, Bytes valid) {
  convert(pixels, valid);
  next_.write_masked(labels_, valid_);
}

void LabelTransform::repeat(Bytes pixel, uint64_t times, Bytes valid) {
  convert(pixel, valid);
  next_.repeat(labels_, times, valid_);
}

void LabelTransform::convert(Bytes pixels, Bytes valid) {
  const size_t count = pixels.size() / format_.pixel_bytes();
  labels_.resize(count * to_.pixel_bytes());
  valid_.assign(valid.empty() ? 0 : count, 1);
  for (size_t i = 0; i < valid.size(); ++i) valid_[i / format_.channels] &= valid[i];
  if (to_.model == ColorModel::rgb_index) {
    auto* colors = reinterpret_cast<uint32_t*>(labels_.data());
    for (size_t i = 0; i < count; ++i)
      colors[i] = pixels[3 * i] << 16 | pixels[3 * i + 1] << 8 | pixels[3 * i + 2];
    return;
  }
  auto* labels = reinterpret_cast<uint16_t*>(labels_.data());
  with_sample_type(format_.type, [&]<typename Sample>(Sample) {
    if constexpr (std::is_integral_v<Sample>) {
      for (size_t i = 0; i < count; ++i) {
        const auto value = load_sample<Sample>(&pixels[i * sizeof(Sample)]);
        labels[i] = static_cast<uint16_t>(value);
        if (std::in_range<uint16_t>(value) || (!valid.empty() && valid[i] == 0)) continue;
        throw FileError("a label is " + std::to_string(value) +
                        ", and --color=index takes 0 to 65,535; --ignore leaves a value out");
      }
    }
  });
}

}  // namespace histo
