#pragma once

#include <sys/stat.h>

#include <functional>
#include <memory>
#include <string>

#include "core/file_record.hpp"
#include "io/byte_source.hpp"

namespace histo {

FileStamp stamp_from(const struct stat& status);
// The text of the current errno.
std::string system_reason();

// Fills all of `into`, or throws FileError.
void read_from(int descriptor, uint64_t offset, std::span<uint8_t> into);

// What a pipe or a file has next, or 0 bytes at its end. `stop` is called while it waits. Throws FileError.
size_t read_some(int descriptor, std::span<uint8_t> into, const std::function<void()>& stop);

// A regular file, open for reading.
class OpenFile : public ByteSource {
 public:
  explicit OpenFile(const std::string& path);  // throws FileError
  ~OpenFile() override;
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  uint64_t size() const override { return stamp_.size; }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override;

  int descriptor() const { return descriptor_; }
  FileStamp stamp() const { return stamp_; }

 private:
  int descriptor_;
  FileStamp stamp_;
};

// A stretch of a file, which it keeps open.
class FileWindow : public ByteSource {
 public:
  FileWindow(std::shared_ptr<const ByteSource> file, uint64_t offset, uint64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  uint64_t size() const override { return size_; }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override;
  std::optional<Bytes> in_memory() const override;
  bool is_slow_to_seek() const override { return file_->is_slow_to_seek(); }

 private:
  std::shared_ptr<const ByteSource> file_;
  uint64_t offset_;
  uint64_t size_;
};

// Files in flight and tar shards are open at once, and the usual soft limit is only 1,024.
void allow_more_open_files();

}  // namespace histo
