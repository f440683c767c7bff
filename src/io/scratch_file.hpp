#pragma once

#include "io/byte_source.hpp"

namespace histo {

// A file in TMPDIR that has no name, and so goes with the process. Methods throw FileError.
class ScratchFile : public ByteSource {
 public:
  explicit ScratchFile(uint64_t zeros = 0);
  ~ScratchFile() override;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  uint64_t size() const override { return size_; }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override;
  void write_at(uint64_t offset, Bytes bytes);
  void append(Bytes bytes) { write_at(size_, bytes); }

 private:
  int descriptor_;
  uint64_t size_;
};

}  // namespace histo
