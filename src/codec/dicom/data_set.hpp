#pragma once

#include <memory>

#include "codec/dicom/messages.hpp"
#include "codec/format.hpp"

namespace histo::dicom {

bool is_dicom(Bytes head, bool has_image_name);

// Where a file's elements lie, behind its preamble and its meta group, and how they are encoded.
class DataSet {
 public:
  // Throws FileError.
  DataSet(const ByteSource& file, const DecodeSettings& settings);

  const ByteSource& bytes() const { return inflated_ ? *inflated_ : file_; }

  uint64_t start = 0;
  bool is_explicit = true;
  bool is_big_endian = false;
  Codec codec = Codec::none;
  std::string unread_codec;  // the name of one that histo does not have

 private:
  std::string read_meta_group();
  void inflate(const DecodeSettings& settings);

  const ByteSource& file_;
  std::unique_ptr<ByteSource> inflated_;
};

}  // namespace histo::dicom
