#include "codec/jpeg2000/packet_reader.hpp"

#include <algorithm>
#include <bit>

#include "core/error.hpp"

namespace histo {
namespace {

[[noreturn]] void throw_short() {
  throw FileError("JPEG 2000 data ends early: a tile holds less than the header describes");
}

uint32_t halved(uint32_t count, size_t times) { return ((count - 1) >> times) + 1; }

// Table B.4.
uint32_t take_passes(PacketBytes& bytes) {
  uint32_t passes = 1;
  for (const uint32_t bits : {1, 1, 2, 5}) {
    const uint32_t more = bytes.take_bits(bits);
    passes += more;
    if (more != (1U << bits) - 1) return passes;
  }
  return passes + bytes.take_bits(7);
}

}  // namespace

PacketBytes::PacketBytes(const ByteSource& source, std::vector<Jpeg2000Header::Piece> pieces)
    : reader_(source, "JPEG 2000"), pieces_(std::move(pieces)) {
  for (const auto& piece : pieces_) remaining_ += piece.bytes;
}

void PacketBytes::enter_piece() {
  if (remaining_ == 0) throw_short();
  for (; in_piece_ == 0; ++next_piece_) {
    reader_.seek(pieces_[next_piece_].offset);
    in_piece_ = pieces_[next_piece_].bytes;
  }
}

uint8_t PacketBytes::take_byte() {
  enter_piece();
  --in_piece_;
  --remaining_;
  return reader_.take_byte();
}

void PacketBytes::skip(uint64_t bytes) {
  while (bytes > 0) {
    enter_piece();
    const uint64_t some = std::min(bytes, in_piece_);
    reader_.skip(some);
    in_piece_ -= some;
    remaining_ -= some;
    bytes -= some;
  }
}

void PacketBytes::skip_marker(uint8_t code, uint64_t bytes) {
  if (remaining_ < bytes) return;
  enter_piece();
  if (reader_.peek() != 0xFF) return;
  const bool is_there = reader_.take(2)[1] == code;
  reader_.seek(reader_.position() - 2);
  if (is_there) skip(bytes);
}

uint32_t PacketBytes::take_bits(uint32_t count) {
  uint32_t value = 0;
  for (; count > 0; --count) {
    if (bits_ == 0) {
      bits_ = byte_ == 0xFF ? 7 : 8;  // so that no marker appears
      byte_ = take_byte();
    }
    value = value << 1 | (byte_ >> --bits_ & 1);
  }
  return value;
}

void PacketBytes::end_header() {
  if (byte_ == 0xFF) take_byte();
  byte_ = 0;
  bits_ = 0;
}

PrecinctBand::PrecinctBand(uint32_t across, uint32_t down)
    : across_(across), down_(down), length_bits_(size_t{across} * down) {
  size_t nodes = 0;
  for (size_t level = 0, in_level = 0; in_level != 1; ++level, nodes += in_level) {
    level_starts_.push_back(nodes);
    in_level = size_t{halved(across, level)} * halved(down, level);
  }
  inclusion_.resize(nodes);
  zero_planes_.resize(nodes);
}

bool PrecinctBand::is_under(std::vector<Node>& tree, uint32_t x, uint32_t y, uint32_t threshold,
                            PacketBytes& bytes) const {
  uint16_t low = 0;
  for (size_t level = level_starts_.size(); level-- > 0;) {
    Node& node = tree[level_starts_[level] + size_t{y >> level} * halved(across_, level) + (x >> level)];
    node.low = std::max(node.low, low);
    while (!node.is_known && node.low < threshold) {
      node.is_known = bytes.take_bits(1) == 1;
      if (!node.is_known) ++node.low;
    }
    low = node.low;
  }
  return low < threshold;
}

uint64_t PrecinctBand::read(PacketBytes& bytes, uint32_t layer) {
  constexpr uint32_t kMostPlanes = 255;
  uint64_t body = 0;
  for (uint32_t y = 0; y < down_; ++y) {
    for (uint32_t x = 0; x < across_; ++x) {
      uint8_t& length_bits = length_bits_[size_t{y} * across_ + x];
      if (length_bits > 0 ? bytes.take_bits(1) == 0 : !is_under(inclusion_, x, y, layer + 1, bytes)) continue;
      if (length_bits == 0) {
        is_under(zero_planes_, x, y, kMostPlanes, bytes);
        length_bits = 3;
      }
      const uint32_t passes = take_passes(bytes);
      while (bytes.take_bits(1) == 1) {
        if (++length_bits > 32) throw_short();
      }
      body += bytes.take_bits(length_bits + std::bit_width(passes) - 1);
    }
  }
  return body;
}

}  // namespace histo
