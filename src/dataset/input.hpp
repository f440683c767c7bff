#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/file_record.hpp"
#include "io/byte_source.hpp"
#include "io/sidecars.hpp"

namespace histo {

// One entry of a dataset, found but not yet opened.
struct Input {
  enum class Kind : uint8_t { file, member, skipped, failed };

  std::string path;
  uint32_t root_length = 0;  // see FileRecord
  Kind kind = Kind::file;
  std::string reason;                        // why it failed, or a note on why it is skipped
  std::shared_ptr<const ByteSource> member;  // an archive member's bytes
  std::optional<FileStamp> stamp;            // of a member, or of a file that the lister had to look at

  // Memory that this entry keeps alive, by which the pipeline bounds its look-ahead.
  uint64_t held_bytes() const { return member && member->in_memory() ? member->size() : 0; }
};

struct OpenInput {
  std::shared_ptr<const ByteSource> bytes;
  FileStamp stamp;
  Sidecars sidecars;
};

// These two are for files and members. Neither blocks on a FIFO or a device.
OpenInput open_input(const Input& input);  // throws FileError
std::optional<FileStamp> stamp_of(const Input& input);

}  // namespace histo
