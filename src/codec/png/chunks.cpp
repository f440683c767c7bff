#include "codec/png/chunks.hpp"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>

#include "core/error.hpp"

namespace histo {
namespace {

constexpr size_t kSignatureBytes = 8;
constexpr size_t kHeaderBytes = 8;
constexpr size_t kCrcBytes = 4;

}  // namespace

PngChunks::PngChunks(const ByteSource& source) : reader_(source, "PNG"), next_offset_(kSignatureBytes) {}

bool PngChunks::next() {
  type_ = {};
  if (next_offset_ + kHeaderBytes > reader_.position() + reader_.remaining()) return false;
  offset_ = next_offset_;
  reader_.seek(offset_);
  const Bytes header = reader_.take(kHeaderBytes);
  unread_ = length_ = big_endian(header.first(4));
  std::ranges::copy(header.last(4), type_.begin());
  crc_ = libdeflate_crc32(0, type_.data(), type_.size());
  next_offset_ = offset_ + kHeaderBytes + length_ + kCrcBytes;
  return true;
}

void PngChunks::return_to(uint64_t offset) {
  next_offset_ = offset;
  next();
}

Bytes PngChunks::data() {
  constexpr uint32_t kLargestPalette = 3 * 256;
  if (length_ > kLargestPalette)
    throw FileError(fmt::format("the PNG's {} chunk is too long", as_text(type_)));
  const Bytes all = reader_.take(length_ + kCrcBytes);
  crc_ = libdeflate_crc32(crc_, all.data(), length_);
  verify(all.last(kCrcBytes));
  return all.first(length_);
}

Bytes PngChunks::image_data() {
  while (is("IDAT") && unread_ == 0 && reader_.remaining() >= kCrcBytes) {
    verify(reader_.take(kCrcBytes));
    next();
  }
  if (!is("IDAT")) return {};
  const Bytes piece = reader_.take_some(unread_);
  if (!piece.empty()) crc_ = libdeflate_crc32(crc_, piece.data(), piece.size());
  unread_ -= piece.size();
  return piece;
}

void PngChunks::verify(Bytes stored_crc) const {
  if (big_endian(stored_crc) == crc_) return;
  throw FileError(fmt::format("PNG data is damaged: its {} chunk fails its checksum", as_text(type_)));
}

}  // namespace histo
