#pragma once

#include <optional>
#include <vector>

#include "codec/jpeg2000/header.hpp"

namespace histo {

// Where a codestream's headers and tiles lie.
struct Jpeg2000Codestream {
  using Piece = Jpeg2000Header::Piece;

  Piece main_header;
  std::vector<std::vector<Piece>> tiles;  // the tile-parts of each, with their headers
  std::vector<uint8_t> coding_style;      // the main header's COD segment
  bool has_component_transform = false;
  bool has_packed_headers = false;  // the main header holds those of all packets
  bool has_other_styles = false;    // for some components or progressions
};

// Throws FileError if a tile is missing.
Jpeg2000Codestream index_codestream(const ByteSource& source, const Jpeg2000Header& header);

// Reads the marker segments of a tile-part's header. Returns where its packets lie, unless the header changes
// how they are coded.
std::optional<Jpeg2000Header::Piece> packets_in(const ByteSource& source, Jpeg2000Header::Piece tile_part);

}  // namespace histo
