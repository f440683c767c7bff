#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "io/byte_reader.hpp"

namespace histo {

// Walks a PNG's chunks and verifies the checksum of each one whose data is read.
class PngChunks {
 public:
  explicit PngChunks(const ByteSource& source);

  // Moves to the next chunk, past whatever is unread of this one. False if the file ends first.
  bool next();
  // Where the current chunk starts, for return_to().
  uint64_t offset() const { return offset_; }
  void return_to(uint64_t offset);

  bool is(std::string_view type) const { return as_text(type_) == type; }
  bool is_critical() const { return (type_[0] & 0x20) == 0; }
  uint32_t length() const { return length_; }

  // All of a small chunk. Like the next, valid until the next call.
  Bytes data();
  // The next piece of the run of IDAT chunks; empty once the run or the file has ended.
  Bytes image_data();

 private:
  void verify(Bytes stored_crc) const;

  ByteReader reader_;
  uint64_t offset_ = 0;
  uint64_t next_offset_;
  std::array<uint8_t, 4> type_{};
  uint32_t length_ = 0;
  uint32_t unread_ = 0;
  uint32_t crc_ = 0;
};

}  // namespace histo
