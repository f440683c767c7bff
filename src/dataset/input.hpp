#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/file_record.hpp"
#include "io/byte_source.hpp"
#include "io/sidecars.hpp"

namespace histo {

// The way to the bytes of a file in an archive.
class Member {
 public:
  virtual ~Member() = default;

  // On any thread, and as often as wanted. What it gives has passed the archive's checks. Throws FileError.
  virtual std::shared_ptr<const ByteSource> open() const = 0;
  virtual uint64_t held_bytes() const { return 0; }
};

struct Companions;

// One entry of a dataset, found but not yet opened.
struct Input {
  enum class Kind : uint8_t { file, member, skipped, failed };

  std::string path;
  uint32_t root_length = 0;  // see FileRecord
  Kind kind = Kind::file;
  std::string reason;  // why it failed, or a note on why it is skipped
  std::shared_ptr<const Member> member;
  // Of a member, or of a file that the lister had to look at. It says nothing of companions.
  std::optional<FileStamp> stamp;
  // Unset until they have been looked for; null if there are none.
  std::optional<std::shared_ptr<const Companions>> companions;

  // Memory that this entry keeps alive, by which the pipeline bounds its look-ahead.
  uint64_t held_bytes() const { return member ? member->held_bytes() : 0; }
};

struct OpenInput {
  std::shared_ptr<const ByteSource> bytes;
  FileStamp stamp;
  Sidecars sidecars;
};

// These two are for files and members. Neither blocks on a FIFO or a device.
OpenInput open_input(const Input& input);  // throws FileError, and Cancelled within a large member
std::optional<FileStamp> stamp_of(const Input& input);

}  // namespace histo
