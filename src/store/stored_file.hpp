#pragma once

#include <string>

#include "core/file_record.hpp"

namespace histo {

// A file's record as the store holds it. Packing and unpacking are the costly part, and need no store.
struct StoredFile {
  FileRecord record;   // without `channels`
  std::string counts;  // the channels, packed
  // JSON arrays with a number a channel, for people's queries.
  std::string means;
  std::string stds;
};

StoredFile pack(const FileRecord& record);
// Nothing if the counts are damaged.
std::optional<FileRecord> unpack(StoredFile file);

}  // namespace histo
