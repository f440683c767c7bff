#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "io/byte_source.hpp"

namespace histo {

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline uint32_t big_endian(Bytes bytes) {
  uint32_t value = 0;
  for (const uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

inline uint32_t little_endian(Bytes bytes) {
  uint32_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) value |= uint32_t{bytes[i]} << (8 * i);
  return value;
}

// Reads a source in order: in place if it is in memory, otherwise through a window. What it returns is
// valid until the next call.
class ByteReader {
 public:
  // `format` names the file's format when its data ends early.
  ByteReader(const ByteSource& source, std::string_view format);

  uint64_t position() const { return window_end_ - window_.size(); }
  uint64_t remaining() const { return size_ - position(); }

  // These five throw FileError at the end of the file.
  Bytes take(size_t bytes) {
    if (window_.size() < bytes) refill(bytes);
    const Bytes taken = window_.first(bytes);
    window_ = window_.subspan(bytes);
    return taken;
  }
  uint8_t take_byte() { return take(1)[0]; }
  uint8_t peek() {
    if (window_.empty()) refill(1);
    return window_[0];
  }
  void seek(uint64_t offset);
  void skip(uint64_t bytes) { seek(position() + bytes); }

  // As much as is at hand, up to `most`. Empty only at the end of the file.
  Bytes take_some(uint64_t most);

 private:
  void refill(size_t bytes);
  [[noreturn]] void throw_at_end() const;

  const ByteSource& source_;
  std::string_view format_;
  uint64_t size_;
  Bytes window_;             // the bytes at hand that are not yet taken
  uint64_t window_end_ = 0;  // their end's offset in the file
  std::vector<uint8_t> buffer_;
};

}  // namespace histo
