#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/error.hpp"
#include "dataset/input.hpp"
#include "io/open_file.hpp"

namespace histo {

// What a file's first bytes say of it. Old tars have no signature.
enum class Signature : uint8_t { none, tar, zip, gzip, bzip2, xz, zstd, lz4, npy, parquet };

Signature signature_of(const ByteSource& file);  // throws FileError
// `none` too if the file cannot be read; opening it again gives the reason.
Signature signature_at(const std::string& path);

// The archive may well be whole, but is not read.
class RefusedArchive : public FileError {
 public:
  using FileError::FileError;
};

// The file that an archive's members lie in. A local one stays open for them unless the process holds too
// many already; each member then opens it anew.
class ArchiveFile {
 public:
  ArchiveFile(const Input& whole, std::shared_ptr<const ByteSource> file);
  ~ArchiveFile();
  ArchiveFile(const ArchiveFile&) = delete;
  ArchiveFile& operator=(const ArchiveFile&) = delete;

  const ByteSource* held() const { return held_.get(); }
  std::shared_ptr<const ByteSource> open() const;  // throws FileError

 private:
  std::string path_;  // of a local file
  FileStamp stamp_;
  std::shared_ptr<const ByteSource> held_;
};

}  // namespace histo
