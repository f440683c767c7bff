#include "io/open_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.hpp"

namespace histo {
namespace {

void require_within(uint64_t offset, uint64_t length, uint64_t size) {
  if (offset > size || length > size - offset) throw FileError("the file ends early");
}

// Unsigned, so that a date centuries away wraps around instead of overflowing.
int64_t nanoseconds_of(const timespec& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

}  // namespace

FileStamp stamp_from(const struct stat& status) {
  return {static_cast<uint64_t>(status.st_size), nanoseconds_of(status.st_mtim),
          nanoseconds_of(status.st_ctim)};
}

std::string system_reason() { return std::generic_category().message(errno); }

OpenFile::OpenFile(const std::string& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) {
  if (descriptor_ < 0) throw FileError("cannot be opened: " + system_reason());
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw FileError("not a regular file");
  }
  stamp_ = stamp_from(status);
}

OpenFile::~OpenFile() { ::close(descriptor_); }

void OpenFile::read_at(uint64_t offset, std::span<uint8_t> into) const {
  require_within(offset, into.size(), size());
  read_from(descriptor_, offset, into);
}

void read_from(int descriptor, uint64_t offset, std::span<uint8_t> into) {
  while (!into.empty()) {
    const ssize_t got = ::pread(descriptor, into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw FileError("cannot be read: " + system_reason());
    if (got == 0) throw FileError("the file shrank while it was read");
    offset += got;
    into = into.subspan(got);
  }
}

size_t read_some(int descriptor, std::span<uint8_t> into, const std::function<void()>& stop) {
  constexpr int kPollMilliseconds = 50;
  ssize_t got = -1;
  do {
    stop();
    pollfd wanted{descriptor, POLLIN, 0};
    errno = EAGAIN;
    if (::poll(&wanted, 1, kPollMilliseconds) > 0) got = ::read(descriptor, into.data(), into.size());
  } while (got < 0 && (errno == EAGAIN || errno == EINTR));
  if (got < 0) throw FileError("cannot be read: " + system_reason());
  return got;
}

void FileWindow::read_at(uint64_t offset, std::span<uint8_t> into) const {
  require_within(offset, into.size(), size_);
  file_->read_at(offset_ + offset, into);
}

std::optional<Bytes> FileWindow::in_memory() const {
  const std::optional<Bytes> all = file_->in_memory();
  return all ? std::optional(all->subspan(offset_, size_)) : std::nullopt;
}

void allow_more_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace histo
