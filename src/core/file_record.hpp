#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/histogram.hpp"
#include "core/image_info.hpp"
#include "core/layer.hpp"
#include "core/packed_bins.hpp"

namespace histo {

enum class Outcome : uint8_t { counted, failed, skipped };

// Tells whether a file has changed, without reading it.
struct FileStamp {
  uint64_t size = 0;
  int64_t modified_ns = 0;
  // The inode's. Unpacked files often share the other two, and one may be renamed over another.
  int64_t changed_ns = 0;
  // A digest of the stamps of the image's companions; 0 if it has none.
  uint64_t companions = 0;

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

// XXH3-128 of a file's bytes, low half first.
using ContentHash = std::array<uint64_t, 2>;

// The reason of an image that is skipped because its item has no mask.
constexpr std::string_view kLacksMask = "it has no mask";

// What became of one file.
struct FileRecord {
  std::string path;  // bytes, not always UTF-8
  // path.substr(root_length) is the path below the folder or archive that was named; 0 for a named file.
  uint32_t root_length = 0;
  Outcome outcome = Outcome::skipped;
  std::string reason;  // why it failed, or kLacksMask
  std::vector<std::string> warnings;
  ImageInfo image;
  ImageCounts channels;  // empty when only totals were asked for
  // Unset if the file was not opened.
  std::optional<FileStamp> stamp;
  std::optional<ContentHash> content_hash;  // of counted files, when a sink wants it
  bool decoded_on_gpu = false;
  bool reused = false;
  std::vector<ClassCounts> classes;  // with --by class
  Layer layer;
  std::string label;  // of the whole image, by --labels or --label-column
  // Set if the samples of `classes` may have gone into pools.
  std::optional<uint64_t> pixels_in_classes;
  // For a sink that takes them, of an image whose bins went into a pool, so that `channels` lack them.
  std::vector<PackedChannel> packed_bins;
};

}  // namespace histo
