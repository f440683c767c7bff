#include "dataset/archive/sidecar_spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "dataset/archive/unpacked.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

constexpr uint64_t kMostBytesInMemory = uint64_t{8} << 20;

}  // namespace

class SidecarSpool::File : public ByteSource {
 public:
  File() {
    std::error_code ignored;
    std::string path = std::filesystem::temp_directory_path(ignored) / "histo-XXXXXX";
    descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail();
    ::unlink(path.c_str());
  }
  ~File() override { ::close(descriptor_); }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  uint64_t size() const override { return size_; }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    read_from(descriptor_, offset, into);
  }

  void append(Bytes bytes) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      if (written < 0) fail();
      size_ += written;
      bytes = bytes.subspan(written);
    }
  }

 private:
  [[noreturn]] static void fail() {
    throw FileError("it cannot be kept in the temporary folder (TMPDIR): " + system_reason());
  }

  int descriptor_;
  uint64_t size_ = 0;
};

std::shared_ptr<const ByteSource> SidecarSpool::keep(MemberSequence& sequence, uint64_t most_bytes) {
  std::vector<uint8_t> bytes;
  uint64_t size = 0;
  sequence.read_rest([&](Bytes piece) {
    size += piece.size();
    if (size > most_bytes) refuse_large_member();
    bytes.insert(bytes.end(), piece.begin(), piece.end());
    if (in_memory_ + size <= kMostBytesInMemory) return;
    if (!file_) file_ = std::make_shared<File>();
    file_->append(bytes);
    bytes.clear();
  });
  if (bytes.size() < size) return std::make_shared<FileWindow>(file_, file_->size() - size, size);
  in_memory_ += size;
  auto copy = std::make_shared<Unpacked>(size, size);
  std::ranges::copy(bytes, copy->held().begin());
  return copy;
}

}  // namespace histo
