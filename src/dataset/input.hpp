#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/file_record.hpp"
#include "io/byte_source.hpp"
#include "io/sidecars.hpp"

namespace histo {

namespace foreign {
struct Object;
}

struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;
};

// How a container's bytes will be read.
enum class Access : uint8_t { anywhere, in_order };

// The way to the bytes of what is no local file: a file in an archive, an image of an array, a remote object.
class Member {
 public:
  virtual ~Member() = default;

  // On any thread, and as often as wanted. What it gives has passed the archive's checks. Throws FileError.
  virtual std::shared_ptr<const ByteSource> open() const = 0;
  // The same for one that is itself a container, and so is wanted whole though it is no image.
  virtual std::shared_ptr<const ByteSource> open_container(Access /*access*/) const { return open(); }
  virtual uint64_t held_bytes() const { return 0; }
};

struct Companions;

// One entry of a dataset, found but not yet opened.
struct Input {
  enum class Kind : uint8_t { file, member, skipped, failed };
  enum class Role : uint8_t {
    any,
    image,            // it fails if it is none
    holder,           // a folder or a container that was skipped or failed
    container,        // to be opened, with those in it
    named_container,  // to be opened; those in it only if nothing else in it has an image's name
    stream,           // a named container on stdin
  };

  std::string path;
  uint32_t root_length = 0;  // see FileRecord
  Kind kind = Kind::file;
  std::string reason;  // why it failed, or a note on why it is skipped
  std::shared_ptr<const Member> member;
  // Of a member, or of a file that the lister had to look at. It says nothing of companions.
  std::optional<FileStamp> stamp;
  // Unset until they have been looked for; null if there are none.
  std::optional<std::shared_ptr<const Companions>> companions;
  Role role = Role::any;
  Shard share;  // of a container's entries
  // Stands for `member` until the entry is sure to be read here.
  std::shared_ptr<const foreign::Object> object;
  uint64_t charged_bytes = 0;  // of memory that it shares with others
  // With --mask. One that has no path gives the reason why there is none.
  std::shared_ptr<const Input> mask;

  bool is_readable() const { return kind == Kind::file || kind == Kind::member; }
  bool is_container() const { return role >= Role::container; }
  // Memory that this entry keeps alive, by which the pipeline bounds its look-ahead.
  uint64_t held_bytes() const { return charged_bytes + (member ? member->held_bytes() : 0); }
};

struct OpenInput {
  std::shared_ptr<const ByteSource> bytes;
  FileStamp stamp;
  Sidecars sidecars;
};

struct OpenContainer {
  std::shared_ptr<const ByteSource> bytes;
  std::optional<FileStamp> stamp;
};

OpenContainer open_container(const Input& input, Access access = Access::anywhere);  // throws FileError
// A stamp that changes with `text` too.
std::optional<FileStamp> marked(std::optional<FileStamp> stamp, std::string_view text);

// These two are for files and members. Neither blocks on a FIFO or a device.
OpenInput open_input(const Input& input);  // throws FileError, and Cancelled within a large member
std::optional<FileStamp> stamp_of(const Input& input);

}  // namespace histo
