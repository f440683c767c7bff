#include "io/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

FileError scratch_error() {
  return FileError{"it cannot be kept in the temporary folder (TMPDIR): " + system_reason()};
}

}  // namespace

ScratchFile::ScratchFile(uint64_t zeros) : size_(zeros) {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "histo-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw scratch_error();
  ::unlink(path.c_str());
  if (::ftruncate(descriptor_, static_cast<off_t>(zeros)) == 0) return;
  ::close(descriptor_);
  throw scratch_error();
}

ScratchFile::~ScratchFile() { ::close(descriptor_); }

void ScratchFile::read_at(uint64_t offset, std::span<uint8_t> into) const {
  read_from(descriptor_, offset, into);
}

void ScratchFile::write_at(uint64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) throw scratch_error();
    offset += written;
    bytes = bytes.subspan(written);
  }
  size_ = std::max(size_, offset);
}

}  // namespace histo
