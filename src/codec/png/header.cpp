#include "codec/png/header.hpp"

#include <algorithm>
#include <bit>

#include "codec/exif.hpp"
#include "codec/format_decoder.hpp"
#include "codec/png/chunks.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

enum ColorType : uint8_t { kGray = 0, kRgb = 2, kPalette = 3, kGrayAlpha = 4, kRgbAlpha = 6 };

// The IHDR chunk.
struct Fields {
  uint32_t width;
  uint32_t height;
  uint8_t bits;
  uint8_t color_type;
  bool interlaced;
};

Fields read_fields(PngChunks& chunks) {
  constexpr size_t kHeaderBytes = 13;
  if (!chunks.next()) throw FileError("PNG data ends early, in its header");
  if (chunks.is("CgBI")) throw FileError("histo does not read Apple's CgBI variant of PNG");
  if (!chunks.is("IHDR") || chunks.length() != kHeaderBytes) throw FileError("the PNG lacks its header");
  const Bytes header = chunks.data();
  const uint8_t bits = header[8];
  const uint8_t type = header[9];
  const bool whole_bytes = type == kRgb || type == kGrayAlpha || type == kRgbAlpha;
  const bool known_layout = type == kGray || (type == kPalette && bits <= 8) || (whole_bytes && bits >= 8);
  const bool known_methods = header[10] == 0 && header[11] == 0 && header[12] <= 1;
  if (!known_layout || !known_methods || !std::has_single_bit(bits) || bits > 16) {
    throw FileError("the PNG's header is invalid");
  }
  return {big_endian(header.subspan(0, 4)), big_endian(header.subspan(4, 4)), bits, type, header[12] == 1};
}

StoredPixels direct_pixels(const Fields& fields, bool keep_indices) {
  const bool has_alpha = (fields.color_type & kGrayAlpha) != 0;
  const ColorModel opaque = (fields.color_type & kRgb) != 0 ? ColorModel::rgb : ColorModel::gray;
  const ColorModel with_alpha = opaque == ColorModel::rgb ? ColorModel::rgba : ColorModel::graya;
  StoredPixels stored = StoredPixels::packed(has_alpha ? with_alpha : opaque, fields.bits, keep_indices);
  stored.swap_bytes = fields.bits == 16 && std::endian::native == std::endian::little;
  return stored;
}

// The one colour that is transparent in an image without alpha.
void read_color_key(Bytes data, StoredPixels& stored) {
  if (data.size() != size_t{2} * stored.format.channels) throw FileError("the PNG's transparency is invalid");
  PixelPattern& key = stored.transparent.emplace_back();
  for (uint32_t c = 0; c < stored.format.channels; ++c) {
    const uint32_t sample = big_endian(data.subspan(size_t{2} * c, 2)) & ((1U << stored.bits) - 1);
    key.push_back({c, static_cast<long double>(sample * stored.scale)});
  }
}

}  // namespace

PngHeader read_png_header(const ByteSource& source, const DecodeSettings& settings) {
  PngChunks chunks(source);
  const Fields fields = read_fields(chunks);
  PngHeader header{.interlaced = fields.interlaced, .stored = direct_pixels(fields, settings.keep_indices)};
  Palette palette;
  bool has_alpha = false;
  while (chunks.next() && !chunks.is("IDAT") && !chunks.is("IEND")) {
    if (chunks.is("PLTE")) {
      const Bytes colors = chunks.data();
      palette.resize(colors.size() / 3);
      for (size_t i = 0; i < palette.size(); ++i)
        palette[i] = {colors[3 * i], colors[3 * i + 1], colors[3 * i + 2], 255};
    } else if (chunks.is("tRNS") && fields.color_type == kPalette) {
      const Bytes alphas = chunks.data();
      has_alpha = !alphas.empty();
      if (palette.empty()) throw FileError("the PNG's transparency comes before its palette");
      for (size_t i = 0; i < std::min(alphas.size(), palette.size()); ++i) palette[i][3] = alphas[i];
    } else if (chunks.is("tRNS") && settings.mask_alpha && fields.color_type <= kRgb) {
      header.stored.transparent.clear();
      read_color_key(chunks.data(), header.stored);
    } else if (chunks.is("eXIf") && settings.reads_geometry && chunks.length() <= kMostExifBytes) {
      header.orientation = orientation_in_exif(chunks.data());
    } else if (chunks.is("acTL") && chunks.length() == 8) {
      if (big_endian(chunks.data().first(4)) > 1) header.warnings = {std::string(kAnimationWarning)};
    } else if (chunks.is_critical()) {
      throw FileError("PNG data is damaged: it has an unknown critical chunk");
    }
  }
  if (!chunks.is("IDAT")) throw FileError("PNG data ends early, before its first row");
  header.data_offset = chunks.offset();
  if (fields.color_type == kPalette) {
    header.stored = StoredPixels::indexed(std::move(palette), has_alpha, fields.bits, settings.keep_indices);
  }
  header.info = checked_info(header.stored.format, fields.width, fields.height, settings.limits);
  return header;
}

}  // namespace histo
