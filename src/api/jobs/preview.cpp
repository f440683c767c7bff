#include "api/jobs/preview.hpp"

#include <fmt/format.h>

#include <cmath>

#include "codec/codecs.hpp"
#include "core/error.hpp"
#include "core/samples.hpp"
#include "count/transform/transform.hpp"

namespace histo {
namespace {

class PreviewCanvas : public Transform {
 public:
  PreviewCanvas(const ImageInfo& image, ValueRange scale)
      : Transform(image.format),
        image_(image),
        scale_(scale),
        shown_(image.format.model == ColorModel::rgb ? 3 : 1) {
    const std::string header =
        fmt::format("P{}\n{} {}\n255\n", shown_ == 3 ? 6 : 5, image.width, image.height);
    file.assign(header.begin(), header.end());
    start_ = file.size();
    file.resize(start_ + size_t{image.width} * image.height * shown_);
  }

  bool wants_places() const override { return true; }
  void place(const Region& region) override { cursor_ = RegionCursor(region); }

  void write(Bytes pixels, size_t pixel_bytes) override {
    with_sample_type(format_.type, [&]<typename Sample>(Sample) {
      for (; !pixels.empty(); pixels = pixels.subspan(pixel_bytes)) {
        const Region at = cursor_.take(1);
        if (at.page != 0) continue;
        uint8_t* into = &file[start_ + (size_t{at.row} * image_.width + at.column) * shown_];
        for (size_t c = 0; c < shown_; ++c) {
          into[c] = tone_of(static_cast<double>(load_sample<Sample>(&pixels[c * sizeof(Sample)])));
        }
      }
    });
  }

  std::vector<uint8_t> file;

 private:
  uint8_t tone_of(double value) const {
    const double tone = 255 * (value - scale_.low) / (scale_.high - scale_.low);
    return tone > 0 ? static_cast<uint8_t>(std::lround(std::min(tone, 255.0))) : 0;
  }

  const ImageInfo image_;
  const ValueRange scale_;
  const size_t shown_;
  size_t start_ = 0;
  RegionCursor cursor_;
};

}  // namespace

std::vector<uint8_t> preview_of(Bytes file, ValueRange scale, const ScanRequest& request) try {
  const Codecs codecs({.color = ColorMode::rgb, .keep_nodata = true}, request.run.limits, request.cancel);
  const MemorySource source(file);
  const auto decoder = codecs.open(*sniff(file, "", true).format, source, {});
  PreviewCanvas canvas(decoder->info(), scale);
  for (size_t part = 0; part < decoder->parts(); ++part) decoder->decode(part, canvas);
  return std::move(canvas.file);
} catch (const FileError&) {
  return {};
}

}  // namespace histo
