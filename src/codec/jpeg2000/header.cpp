#include "codec/jpeg2000/header.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "io/byte_reader.hpp"

namespace histo {
namespace {

using ColorSpace = Jpeg2000Header::ColorSpace;

[[noreturn]] void throw_invalid() { throw FileError("the JPEG 2000 header is invalid"); }

uint32_t number(ByteReader& reader, size_t bytes) { return big_endian(reader.take(bytes)); }

ColorSpace read_color_space(ByteReader& reader) {
  constexpr uint32_t kEnumerated = 1;
  enum : uint32_t { kCmyk = 12, kSrgb = 16, kGray = 17, kSycc = 18 };
  if (reader.take(3)[0] != kEnumerated) return ColorSpace::by_count;
  const uint32_t space = number(reader, 4);
  if (space == kGray) return ColorSpace::gray;
  if (space == kSrgb || space == 0) return ColorSpace::by_count;
  if (space == kSycc) return ColorSpace::ycc;
  return space == kCmyk ? ColorSpace::cmyk : ColorSpace::other;
}

void read_palette(ByteReader& reader, Jpeg2000Header& header) {
  header.palette.resize(number(reader, 2), {0, 0, 0, 255});
  const uint32_t columns = reader.take_byte();
  const Bytes depths = reader.take(columns);
  if (columns < 3 || columns > 4 || std::ranges::count(depths, 7) != columns || header.palette.empty()) {
    throw FileError("histo reads JPEG 2000 palettes only if they are 8-bit RGB or RGBA");
  }
  header.palette_has_alpha = columns == 4;
  for (auto& color : header.palette) std::ranges::copy(reader.take(columns), color.begin());
}

// Colours by their numbers, then everything else in the file's order.
void read_channels(ByteReader& reader, Jpeg2000Header& header) {
  enum : uint32_t { kColor, kOpacity, kPremultipliedOpacity };
  std::vector<std::pair<uint32_t, uint32_t>> ranked(number(reader, 2));
  for (auto& [rank, channel] : ranked) {
    channel = number(reader, 2);
    const uint32_t kind = number(reader, 2);
    if (!header.alpha && (kind == kOpacity || kind == kPremultipliedOpacity)) header.alpha = channel;
    const uint32_t color = number(reader, 2);
    rank = kind == kColor ? color : UINT32_MAX;
  }
  std::ranges::sort(ranked);
  header.defines_channels = true;
  header.channel_order.clear();
  for (const auto& [rank, channel] : ranked) header.channel_order.push_back(channel);
}

// Leaves the reader at the codestream.
void read_boxes(ByteReader& reader, Jpeg2000Header& header) {
  bool has_color_space = false;
  for (;;) {
    const uint64_t start = reader.position();
    const uint64_t left = reader.remaining();
    uint64_t bytes = number(reader, 4);
    const std::string type(as_text(reader.take(4)));
    if (bytes == 1) {
      bytes = uint64_t{number(reader, 4)} << 32;
      bytes |= number(reader, 4);
    } else if (bytes == 0) {
      bytes = left;
    }
    if (bytes > left) throw FileError("JPEG 2000 data ends early");
    if (start + bytes < reader.position()) throw_invalid();
    if (type == "jp2c") {
      header.codestream_bytes = start + bytes - reader.position();
      return;
    }
    if (type == "jp2h") continue;  // into the boxes that it holds
    if (type == "colr" && !std::exchange(has_color_space, true))
      header.color_space = read_color_space(reader);
    if (type == "pclr") read_palette(reader, header);
    if (type == "cdef") read_channels(reader, header);
    if (type == "ihdr") {
      header.height = number(reader, 4);
      header.width = number(reader, 4);
    }
    reader.seek(start + bytes);
  }
}

void read_sizes(ByteReader& reader, Jpeg2000Header& header) {
  constexpr uint32_t kStartThenSizes = 0xFF4FFF51;
  if (number(reader, 4) != kStartThenSizes) throw_invalid();
  reader.skip(4);
  std::array<uint64_t, 8> fields{};
  for (uint64_t& field : fields) field = number(reader, 4);
  const auto [right, bottom, left, top, tile_width, tile_height, tile_left, tile_top] = fields;
  if (left >= right || top >= bottom || tile_width == 0 || tile_height == 0 || tile_left > left ||
      tile_top > top) {
    throw_invalid();
  }
  if (header.width != 0 && (header.width != right - left || header.height != bottom - top)) {
    throw FileError("JPEG 2000 data is damaged: its headers disagree on the size");
  }
  header.left = left;
  header.top = top;
  header.tile_left = tile_left;
  header.tile_top = tile_top;
  header.tile_step_x = tile_width;
  header.tile_step_y = tile_height;
  header.tiles_across = (right - tile_left - 1) / tile_width + 1;
  header.width = right - left;
  header.height = bottom - top;
  header.tile_width = std::min(tile_width, right - left);
  header.tile_height = std::min(tile_height, bottom - top);
  header.tiles = header.tiles_across * ((bottom - tile_top - 1) / tile_height + 1);
  header.components.resize(number(reader, 2));
  for (auto& component : header.components) {
    const Bytes sizes = reader.take(3);
    component = {(sizes[0] & 0x7FU) + 1, sizes[0] >= 0x80, sizes[1], sizes[2]};
    if (component.step_x == 0 || component.step_y == 0) throw_invalid();
  }
  if (header.components.empty()) throw_invalid();
}

}  // namespace

Jpeg2000Header::Bounds Jpeg2000Header::bounds_of(uint64_t tile) const {
  const uint64_t x = tile_left + tile % tiles_across * tile_step_x;
  const uint64_t y = tile_top + tile / tiles_across * tile_step_y;
  return {std::max<uint64_t>(x, left), std::max<uint64_t>(y, top),
          std::min(x + tile_step_x, uint64_t{left} + width),
          std::min(y + tile_step_y, uint64_t{top} + height)};
}

Jpeg2000Header read_jpeg2000_header(const ByteSource& source) {
  ByteReader reader(source, "JPEG 2000");
  Jpeg2000Header header{.codestream_bytes = source.size()};
  if (reader.peek() != 0xFF) read_boxes(reader, header);
  header.codestream_offset = reader.position();
  read_sizes(reader, header);

  std::vector<uint32_t> in_order(header.palette.empty() ? header.components.size()
                                                        : 3 + header.palette_has_alpha);
  std::iota(in_order.begin(), in_order.end(), 0);
  auto& order = header.channel_order;
  if (order.empty()) order = in_order;
  auto sorted = order;
  std::ranges::sort(sorted);
  if (sorted != in_order) throw_invalid();
  if (!header.palette.empty()) {
    if (header.components.size() != 1)
      throw FileError("histo reads JPEG 2000 palettes only of one component");
    for (auto& color : header.palette) {
      const auto stored = color;
      for (size_t c = 0; c < order.size(); ++c) color[c] = stored[order[c]];
    }
    order = {0};
  }
  return header;
}

}  // namespace histo
