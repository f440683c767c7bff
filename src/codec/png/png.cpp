// Read here and not by libpng, which cannot use libdeflate and costs more to set up than a small image
// takes to decode.

#include "codec/png/png.hpp"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <new>
#include <utility>

#include "codec/deflate/deflate.hpp"
#include "codec/format_decoder.hpp"
#include "codec/png/chunks.hpp"
#include "codec/png/filter.hpp"
#include "codec/rows/stored_pixels.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

// libdeflate is the faster by far, but it cannot stream. Images that need more than this go through zlib.
constexpr uint64_t kInflateAtOnceBytes = uint64_t{48} << 20;

enum ColorType : uint8_t { kGray = 0, kRgb = 2, kPalette = 3, kGrayAlpha = 4, kRgbAlpha = 6 };

// The passes of an interlaced image are counted as they come, like seven small images.
struct Pass {
  uint32_t width = 0;
  uint32_t height = 0;
};

std::vector<Pass> passes_of(uint32_t width, uint32_t height, bool interlaced) {
  if (!interlaced) return {{width, height}};
  struct Grid {
    uint32_t x, y, step_x, step_y;
  };
  constexpr std::array<Grid, 7> kAdam7{
      {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}};
  std::vector<Pass> passes;
  for (const auto& [x, y, step_x, step_y] : kAdam7) {
    if (x < width && y < height)
      passes.push_back({(width - x - 1) / step_x + 1, (height - y - 1) / step_y + 1});
  }
  return passes;
}

class Inflater {
 public:
  explicit Inflater(PngChunks& chunks) : chunks_(chunks) {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  bool finished() const { return finished_; }

  // False if the data ends first.
  bool read(uint8_t* into, size_t bytes) {
    const uint8_t* end = into + bytes;
    stream_.next_out = into;
    while (stream_.next_out < end && !finished_) {
      if (stream_.avail_in == 0) {
        const Bytes piece = chunks_.image_data();
        stream_.next_in = piece.data();
        stream_.avail_in = piece.size();
      }
      stream_.avail_out = std::min<size_t>(end - stream_.next_out, UINT_MAX);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR) break;
      finished_ = status == Z_STREAM_END;
      if (status != Z_OK && !finished_) {
        throw FileError(fmt::format("PNG data is damaged: {}", stream_.msg ? stream_.msg : zError(status)));
      }
    }
    return stream_.next_out == end;
  }

 private:
  PngChunks& chunks_;
  z_stream stream_{};
  bool finished_ = false;
};

class PngDecoder : public FormatDecoder {
 public:
  PngDecoder(const ByteSource& source, const DecodeSettings& settings)
      : FormatDecoder(settings), chunks_(source) {
    read_header();
    read_to_image_data();
    describe(stored_.format, info_.width, info_.height);

    Amount inflated = 0;
    for (const Pass& pass : passes_) inflated += Amount{1} * pass.height * line_bytes(pass.width);
    compressed_bound_ = source.size() - chunks_.offset();
    const Amount at_once = inflated + compressed_bound_ + line_bytes(info_.width);
    if (at_once <= std::min(kInflateAtOnceBytes, settings_.limits.image_memory)) {
      inflated_bytes_ = static_cast<size_t>(inflated);
      need_memory(at_once);
    }
    need_memory(Amount{3} * line_bytes(info_.width));
  }

  void decode(size_t /*part*/, PixelSink& sink) override {
    const auto lease = lease_memory();
    if (const Buffer lines = inflate_at_once()) {
      uint8_t* next = lines.get();
      read_lines(sink, [&](size_t bytes) { return std::exchange(next, next + bytes); });
    } else {
      stream(sink);
    }
    while (!chunks_.is("IEND")) {
      if (!chunks_.next()) return warn("no end marker");
    }
  }

 private:
  // A line is a filter byte and a row.
  uint64_t line_bytes(uint32_t width) const { return 1 + stored_.row_bytes(width); }

  void read_header() {
    constexpr size_t kHeaderBytes = 13;
    if (!chunks_.next()) throw FileError("PNG data ends early, in its header");
    if (chunks_.is("CgBI")) throw FileError("histo does not read Apple's CgBI variant of PNG");
    if (!chunks_.is("IHDR") || chunks_.length() != kHeaderBytes) throw FileError("the PNG lacks its header");
    const Bytes header = chunks_.data();
    info_.width = big_endian(header.subspan(0, 4));
    info_.height = big_endian(header.subspan(4, 4));
    bits_ = header[8];
    color_type_ = header[9];
    const bool whole_bytes = color_type_ == kRgb || color_type_ == kGrayAlpha || color_type_ == kRgbAlpha;
    const bool known_layout =
        color_type_ == kGray || (color_type_ == kPalette && bits_ <= 8) || (whole_bytes && bits_ >= 8);
    const bool known_methods = header[10] == 0 && header[11] == 0 && header[12] <= 1;
    if (!known_layout || !known_methods || !std::has_single_bit(bits_) || bits_ > 16) {
      throw FileError("the PNG's header is invalid");
    }
    passes_ = passes_of(info_.width, info_.height, header[12] == 1);
  }

  void read_to_image_data() {
    Palette palette;
    bool has_alpha = false;
    while (chunks_.next() && !chunks_.is("IDAT") && !chunks_.is("IEND")) {
      if (chunks_.is("PLTE")) {
        const Bytes colors = chunks_.data();
        palette.resize(colors.size() / 3);
        for (size_t i = 0; i < palette.size(); ++i) {
          palette[i] = {colors[3 * i], colors[3 * i + 1], colors[3 * i + 2], 255};
        }
      } else if (chunks_.is("tRNS") && color_type_ == kPalette) {
        const Bytes alphas = chunks_.data();
        has_alpha = !alphas.empty();
        if (palette.empty()) throw FileError("the PNG's transparency comes before its palette");
        for (size_t i = 0; i < std::min(alphas.size(), palette.size()); ++i) palette[i][3] = alphas[i];
      } else if (chunks_.is("acTL") && chunks_.length() == 8) {
        if (big_endian(chunks_.data().first(4)) > 1) warn_of_animation();
      } else if (chunks_.is_critical()) {
        throw FileError("PNG data is damaged: it has an unknown critical chunk");
      }
    }
    if (!chunks_.is("IDAT")) throw FileError("PNG data ends early, before its first row");
    if (color_type_ == kPalette) {
      stored_ = StoredPixels::indexed(std::move(palette), has_alpha, bits_, settings_.keep_indices);
    } else {
      stored_ = StoredPixels::packed(color_model(), bits_, settings_.keep_indices);
      stored_.swap_bytes = bits_ == 16 && std::endian::native == std::endian::little;
    }
  }

  ColorModel color_model() const {
    if (color_type_ == kGray) return ColorModel::gray;
    if (color_type_ == kGrayAlpha) return ColorModel::graya;
    return color_type_ == kRgb ? ColorModel::rgb : ColorModel::rgba;
  }

  // Null for a large image, and for an irregular one: streaming says what is wrong, and where.
  Buffer inflate_at_once() {
    if (inflated_bytes_ == 0) return nullptr;
    const uint64_t start = chunks_.offset();
    const Buffer compressed = make_buffer(compressed_bound_);
    uint8_t* end = compressed.get();
    for (Bytes piece; !(piece = chunks_.image_data()).empty();) end = std::ranges::copy(piece, end).out;

    Buffer lines = make_buffer(inflated_bytes_ + kPngRowPadding);
    if (inflate_whole({compressed.get(), end}, {lines.get(), inflated_bytes_}) == inflated_bytes_)
      return lines;
    chunks_.return_to(start);
    return nullptr;
  }

  void stream(PixelSink& sink) {
    Inflater inflater(chunks_);
    Buffer line = make_buffer(line_bytes(info_.width) + kPngRowPadding);
    Buffer other = make_buffer(line_bytes(info_.width) + kPngRowPadding);
    read_lines(sink, [&](size_t bytes) {
      std::swap(line, other);
      return inflater.read(line.get(), bytes) ? line.get() : nullptr;
    });
    if (inflater.read(line.get(), 1)) {
      warn("spare data after the last row");
    } else if (!inflater.finished()) {
      throw FileError("PNG data ends early, before its checksum");
    }
    while (!chunks_.image_data().empty()) {
      // Reading on verifies the last chunks.
    }
  }

  // `next_line` returns null if the data has ended, and leaves the line before in place.
  template <typename NextLine>
  void read_lines(PixelSink& sink, NextLine next_line) {
    const size_t pixel_bytes = stored_.row_bytes(1);
    std::vector<uint8_t> zeros;
    BandWriter out(sink);
    for (const Pass& pass : passes_) {
      const size_t bytes = stored_.row_bytes(pass.width);
      const uint8_t* above = nullptr;
      for (uint32_t y = 0; y < pass.height; ++y) {
        uint8_t* line = next_line(1 + bytes);
        if (line == nullptr) throw_ends_early(passes_.size() > 1 ? "interlaced PNG" : "PNG", y, pass.height);
        if (y == 0) zeros.resize(bytes + kPngRowPadding);
        unfilter_png_row(line[0], line + 1, y == 0 ? zeros.data() : above, bytes, pixel_bytes);
        above = line + 1;
        stored_.unpack(above, pass.width, out);
      }
    }
    out.flush();
  }

  PngChunks chunks_;
  uint8_t bits_ = 0;
  uint8_t color_type_ = 0;
  std::vector<Pass> passes_;
  StoredPixels stored_;
  uint64_t compressed_bound_ = 0;
  size_t inflated_bytes_ = 0;  // 0 if the image is streamed
};

}  // namespace

std::unique_ptr<Decoder> open_png(const ByteSource& source, const DecodeSettings& settings) {
  return std::make_unique<PngDecoder>(source, settings);
}

}  // namespace histo
