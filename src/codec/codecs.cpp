#include "codec/color_conversion.hpp"
#include "codec/decoder.hpp"
#include "codec/formats.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

std::unique_ptr<Decoder> open_format(FileKind kind, const ByteSource& source,
                                     const DecodeSettings& settings) {
  switch (kind) {
    case FileKind::jpeg:
      return open_jpeg(source, settings);
    case FileKind::png:
      return open_png(source, settings);
    case FileKind::tiff:
      return open_tiff(source, settings);
    case FileKind::gif:
      return open_gif(source, settings);
    case FileKind::bmp:
      return open_bmp(source, settings);
    case FileKind::pnm:
      return open_pnm(source, settings);
    case FileKind::webp:
      return open_webp(source, settings);
    case FileKind::jpeg2000:
      return open_jpeg2000(source, settings);
    default:
      throw FileError("not an image");
  }
}

}  // namespace

Codecs::Codecs(ColorMode color, const Limits& limits)
    : color_(color), limits_(limits), budget_(std::make_unique<MemoryBudget>(limits.image_memory)) {}

Codecs::~Codecs() = default;

std::unique_ptr<Decoder> Codecs::open(FileKind kind, const ByteSource& source) const {
  const DecodeSettings settings{
      .keep_indices = color_ == ColorMode::index, .limits = limits_, .budget = budget_.get()};
  return convert_color(open_format(kind, source, settings), color_);
}

}  // namespace histo
