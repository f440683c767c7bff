#pragma once

// What a front can add to the inputs that histo reads itself: URLs, Parquet, and bytes or arrays in memory.
// The Python package does, through fsspec and pyarrow.

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dataset/array/layout.hpp"
#include "io/byte_source.hpp"

namespace histo::foreign {

struct Sidecar;

// A file that the helper reads.
struct Object {
  std::string key;  // for Helper::fetch, in any process; it may hold secrets
  uint64_t size = 0;
  std::string version;       // changes with its bytes; empty if there is no telling
  uint64_t block_bytes = 0;  // what is best read at a time, if that is known
  std::vector<Sidecar> sidecars;
};

struct Sidecar {
  std::string suffix;
  Object object;
};

struct Item {
  enum class Kind : uint8_t {
    object,
    match,  // an object that a pattern named
    file,   // `bytes`, which may be anything
    image,  // `bytes`, which fail if they are no image
    array,  // `bytes`, or else `object`
    skipped,
    failed,
    refused,  // failed, and the run ends if it was named
  };

  Kind kind = Kind::file;
  std::string path;
  uint32_t root_length = 0;  // see FileRecord
  std::string text;          // a reason, or an array's axes
  Object object;
  Bytes bytes;
  std::shared_ptr<const void> owner;  // of the bytes
  ArrayLayout array;
};

// For one thread at a time.
class Items {
 public:
  virtual ~Items() = default;

  // Nothing at the end. It does not wait long, and may give none yet.
  virtual std::optional<std::vector<Item>> next() = 0;
  // 0 if there is no telling.
  virtual uint64_t total() const { return 0; }
};

// Thread-safe. Each method starts its work in the background. What the user can mend comes back as a failed
// item or a FileError, whose texts hold no secrets.
class Helper {
 public:
  virtual ~Helper() = default;

  // The objects at a URL, in the order of a folder's walk.
  virtual std::unique_ptr<Items> list(const std::string& url) = 0;
  // Exactly these bytes.
  virtual std::future<std::string> fetch(const Object& object, uint64_t offset, uint64_t size) = 0;
  // The images of a Parquet file, named by their rows. An item with no path speaks of the whole file. `bytes`
  // is null for a local file.
  virtual std::unique_ptr<Items> rows(const std::string& path, std::shared_ptr<const ByteSource> bytes,
                                      const std::string& column) = 0;
};

}  // namespace histo::foreign
