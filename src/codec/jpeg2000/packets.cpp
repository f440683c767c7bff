#include "codec/jpeg2000/packets.hpp"

#include <algorithm>
#include <array>

#include "codec/jpeg2000/packet_reader.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

using Bounds = Jpeg2000Header::Bounds;

enum Progression : uint8_t {
  kLayerFirst,
  kResolutionThenLayer,
  kResolutionThenPlace,
  kPlaceFirst,
  kComponentFirst
};

// A COD segment.
struct Style {
  Progression progression;
  uint32_t layers;
  uint32_t levels;
  uint32_t block_width;  // these two, and the precincts' sizes, are exponents
  uint32_t block_height;
  Bytes precincts;

  static std::optional<Style> read(Bytes segment) {
    constexpr size_t kFixedBytes = 10;
    constexpr uint8_t kSeveralSegments = 0xC5;  // bypass, termination at each pass, and high throughput
    if (segment.size() < kFixedBytes || segment[0] > 7 || segment[1] > kComponentFirst || segment[5] > 32 ||
        (segment[8] & kSeveralSegments) != 0) {
      return std::nullopt;
    }
    return Style{Progression{segment[1]}, big_endian(segment.subspan(2, 2)), segment[5], segment[6] + 2U,
                 segment[7] + 2U,         segment.subspan(kFixedBytes)};
  }
};

struct Precinct {
  std::array<uint64_t, 4> rank;  // its place in the progression
  uint32_t resolution;
  std::vector<PrecinctBand> bands;
};

uint64_t shift_up(uint64_t value, uint32_t bits) { return (value + (uint64_t{1} << bits) - 1) >> bits; }

// One direction of one resolution of a component's tile.
struct Axis {
  uint64_t tile_start;  // on the reference grid
  uint64_t step;
  uint64_t start;  // of the component, at full resolution
  uint64_t end;
  uint32_t reduction;
  uint32_t precinct_bits;
  uint32_t block_bits;

  uint64_t first_precinct() const { return shift_up(start, reduction) >> precinct_bits; }
  uint64_t end_precinct() const {
    const uint64_t reduced_end = shift_up(end, reduction);
    return reduced_end == shift_up(start, reduction) ? first_precinct()
                                                     : shift_up(reduced_end, precinct_bits);
  }
  uint64_t place_of(uint64_t precinct) const {
    return std::max(tile_start, (precinct << (precinct_bits + reduction)) * step);
  }

  // `split` is 1 above the lowest resolution, where subbands have half its size, and `high` 1 for a high-pass
  // band.
  uint32_t blocks_in(uint64_t precinct, uint32_t split, uint64_t high) const {
    const auto in_band = [&](uint64_t at) {
      return (shift_up(at, reduction) + (split != 0 ? 1 - high : 0)) >> split;
    };
    const uint32_t bits = precinct_bits - std::min(split, precinct_bits);
    const uint64_t from = std::max(in_band(start), precinct << bits);
    const uint64_t to = std::min(in_band(end), (precinct + 1) << bits);
    const uint32_t block = std::min(block_bits, bits);
    return from < to ? shift_up(to, block) - (from >> block) : 0;
  }
};

void add_precincts(const Style& style, const Axis& across, const Axis& down, uint32_t component,
                   uint32_t resolution, std::vector<Precinct>& precincts) {
  const uint32_t split = resolution > 0 ? 1 : 0;
  for (uint64_t y = down.first_precinct(); y < down.end_precinct(); ++y) {
    for (uint64_t x = across.first_precinct(); x < across.end_precinct(); ++x) {
      Precinct precinct{{resolution, component, y, x}, resolution};
      const uint64_t top = down.place_of(y);
      const uint64_t left = across.place_of(x);
      if (style.progression == kResolutionThenPlace) precinct.rank = {resolution, top, left, component};
      if (style.progression == kPlaceFirst) precinct.rank = {top, left, component, resolution};
      if (style.progression == kComponentFirst) precinct.rank = {component, top, left, resolution};
      for (uint32_t band = split; band <= 3 * split; ++band) {
        const uint32_t columns = across.blocks_in(x, split, band % 2);
        const uint32_t rows = down.blocks_in(y, split, band / 2);
        if (columns > 0 && rows > 0) precinct.bands.emplace_back(columns, rows);
      }
      precincts.push_back(std::move(precinct));
    }
  }
}

// In the order of their first packets. Each packet takes a byte, which bounds their number.
std::vector<Precinct> precincts_of(const Jpeg2000Header& header, const Bounds& tile, const Style& style,
                                   uint64_t bytes) {
  std::vector<Precinct> precincts;
  for (uint32_t c = 0; c < header.components.size(); ++c) {
    const uint64_t step_x = header.components[c].step_x;
    const uint64_t step_y = header.components[c].step_y;
    for (uint32_t resolution = 0; resolution <= style.levels; ++resolution) {
      const uint32_t sizes = resolution < style.precincts.size() ? style.precincts[resolution] : 0xFF;
      const auto axis = [&](uint64_t start, uint64_t end, uint64_t step, uint32_t precinct, uint32_t block) {
        return Axis{
            start,    step, (start + step - 1) / step, (end + step - 1) / step, style.levels - resolution,
            precinct, block};
      };
      const Axis across = axis(tile.left, tile.right, step_x, sizes & 15, style.block_width);
      const Axis down = axis(tile.top, tile.bottom, step_y, sizes >> 4, style.block_height);
      if ((across.end_precinct() - across.first_precinct()) * (down.end_precinct() - down.first_precinct()) >
          bytes - precincts.size()) {
        throw FileError("JPEG 2000 data ends early: a tile holds less than the header describes");
      }
      add_precincts(style, across, down, c, resolution, precincts);
    }
  }
  std::sort(precincts.begin(), precincts.end(),
            [](const Precinct& a, const Precinct& b) { return a.rank < b.rank; });
  return precincts;
}

void read_packet(Precinct& precinct, uint32_t layer, PacketBytes& bytes) {
  constexpr uint8_t kStartOfPacket = 0x91;
  constexpr uint8_t kEndOfHeader = 0x92;
  bytes.skip_marker(kStartOfPacket, 6);
  uint64_t body = 0;
  if (bytes.take_bits(1) == 1) {
    for (PrecinctBand& band : precinct.bands) body += band.read(bytes, layer);
  }
  bytes.end_header();
  bytes.skip_marker(kEndOfHeader, 2);
  bytes.skip(body);
}

}  // namespace

void check_packets(const ByteSource& source, const Jpeg2000Header& header,
                   const Jpeg2000Codestream& codestream, uint32_t tile, const DecodeSettings& settings) {
  const std::optional<Style> style = Style::read(codestream.coding_style);
  if (!style || codestream.has_other_styles) return;
  std::vector<Jpeg2000Header::Piece> pieces;
  for (const auto& tile_part : codestream.tiles[tile]) {
    const auto packets = packets_in(source, tile_part);
    if (!packets) return;
    pieces.push_back(*packets);
  }
  PacketBytes bytes(source, std::move(pieces));
  std::vector<Precinct> precincts = precincts_of(header, header.bounds_of(tile), *style, bytes.remaining());
  // The precincts of a group go through the layers together.
  for (auto group = precincts.begin(); group != precincts.end();) {
    auto end = style->progression == kLayerFirst ? precincts.end() : group + 1;
    while (style->progression == kResolutionThenLayer && end != precincts.end() &&
           end->resolution == group->resolution)
      ++end;
    for (uint32_t layer = 0; layer < style->layers; ++layer) {
      settings.stop_if_cancelled();
      for (auto precinct = group; precinct != end; ++precinct) read_packet(*precinct, layer, bytes);
    }
    group = end;
  }
  while (bytes.remaining() > 0) {
    // Encoders may pad with what reads as empty packets.
    if ((bytes.take_byte() & 0x7F) != 0)
      throw FileError("JPEG 2000 data is damaged: a tile holds other data than the header describes");
  }
}

}  // namespace histo
