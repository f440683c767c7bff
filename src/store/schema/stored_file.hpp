#pragma once

#include <string>

#include "core/file_record.hpp"
#include "store/rules.hpp"

namespace histo {

// A file's record as the store holds it. Packing and unpacking are the costly part, and need no store.
struct StoredFile {
  // These two change while the file does not, so `checksum` leaves them to that of the whole table.
  uint32_t root_length = 0;
  uint32_t rules = kCurrentRules;

  std::string path;
  Outcome outcome = Outcome::skipped;
  std::optional<FileStamp> stamp;
  std::string reason;
  std::string warnings;  // one a line
  std::string hash;      // highest byte first, as xxhsum prints it
  // Of a counted image:
  std::string format;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t pages = 0;
  std::string means;  // this and the next are JSON arrays with a number a channel, for people's queries
  std::string stds;
  std::string counts;

  uint64_t checksum = 0;

  // Of a counted image too, and empty in the rows of versions 1 and 2:
  std::string layer;
  bool is_mask = false;
  std::string convention;
  std::string scales;  // this and the next are JSON arrays, as Scalings has them
  std::string offsets;
  std::string channel_names;
  std::string label;  // of any file
};

// Whether the members that version 3 added are all empty.
bool is_plain(const StoredFile& file);
// What `file.checksum` should be.
uint64_t checksum_of(const StoredFile& file);
inline bool is_whole(const StoredFile& file) { return checksum_of(file) == file.checksum; }

StoredFile pack(const FileRecord& record);
// Nothing if the file is damaged.
std::optional<FileRecord> unpack(StoredFile file);

}  // namespace histo
