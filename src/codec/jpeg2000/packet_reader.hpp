#pragma once

// Reads the headers of JPEG 2000 packets, as annex B.10 of ITU-T T.800 lays them out.

#include <vector>

#include "codec/jpeg2000/header.hpp"
#include "io/byte_reader.hpp"

namespace histo {

// The bytes of a tile's packets, and the bits of their headers. Methods throw FileError at the end.
class PacketBytes {
 public:
  PacketBytes(const ByteSource& source, std::vector<Jpeg2000Header::Piece> pieces);

  uint64_t remaining() const { return remaining_; }
  uint8_t take_byte();
  void skip(uint64_t bytes);
  // Passes the marker segment if it comes next.
  void skip_marker(uint8_t code, uint64_t bytes);

  uint32_t take_bits(uint32_t count);
  void end_header();

 private:
  void enter_piece();

  ByteReader reader_;
  std::vector<Jpeg2000Header::Piece> pieces_;
  size_t next_piece_ = 0;
  uint64_t in_piece_ = 0;  // bytes that are left of it
  uint64_t remaining_ = 0;
  uint8_t byte_ = 0;
  uint32_t bits_ = 0;  // that are left of it
};

// The code-blocks of one subband of a precinct, and what the packets so far have said of them.
class PrecinctBand {
 public:
  PrecinctBand(uint32_t across, uint32_t down);

  // Reads the band's share of a packet's header. Returns the bytes of its code-blocks in that packet.
  uint64_t read(PacketBytes& bytes, uint32_t layer);

 private:
  // A node of a tag tree: its value is at least `low`.
  struct Node {
    uint16_t low = 0;
    bool is_known = false;
  };

  // Whether the block's value in the tree is under the threshold.
  bool is_under(std::vector<Node>& tree, uint32_t x, uint32_t y, uint32_t threshold,
                PacketBytes& bytes) const;

  uint32_t across_;
  uint32_t down_;
  std::vector<size_t> level_starts_;  // in a tree, from the leaves up
  std::vector<Node> inclusion_;
  std::vector<Node> zero_planes_;
  std::vector<uint8_t> length_bits_;  // 0 until a block is included
};

}  // namespace histo
