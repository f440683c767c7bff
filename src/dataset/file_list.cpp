#include "dataset/file_list.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <string_view>

#include "core/error.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

constexpr size_t kBufferBytes = size_t{64} << 10;
constexpr int kPollMilliseconds = 50;

}  // namespace

FileList::FileList(const std::string& path, const Listing& listing)
    : name_(path == "-" ? "on stdin" : path),
      listing_(listing),
      // Without O_NONBLOCK, opening a FIFO waits for its writer, where no signal is seen.
      descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) refuse("cannot be opened: " + system_reason());
  struct stat status {};
  if (::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) file_size_ = status.st_size;
}

FileList::~FileList() { ::close(descriptor_); }

std::optional<std::string> FileList::next() {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (!at_end_) {
    std::string line = read_line();
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    const size_t first = line.find_first_not_of(" \t");
    if (first == std::string::npos) continue;
    ++lines_given_;
    // Spaces around a path are an editor's, unless a file really has them.
    const size_t length = line.find_last_not_of(" \t") + 1 - first;
    return length == line.size() || ::access(line.c_str(), F_OK) == 0 ? line : line.substr(first, length);
  }
  return std::nullopt;
}

uint64_t FileList::lines_to_come() const {
  if (lines_given_ == 0) return 0;
  const uint64_t used = bytes_read_ - (buffer_.size() - used_);
  return (std::max(file_size_.value_or(0), bytes_read_) - used) / (used / lines_given_);
}

std::string FileList::read_line() {
  std::string line;
  while (true) {
    if (used_ == buffer_.size()) read_more();
    if (at_end_) return line;
    const char c = buffer_[used_++];
    if (c == '\n' || c == '\r') return line;
    if (c == '\0') refuse("holds zero bytes, as UTF-16 text does: save it as UTF-8, one path a line");
    if (line.size() == PATH_MAX) refuse("has a line too long to be a path: give one path a line");
    line.push_back(c);
  }
}

void FileList::read_more() {
  buffer_.resize(kBufferBytes);
  ssize_t got = -1;
  do {
    listing_.stop_if_unwanted();
    pollfd wanted{descriptor_, POLLIN, 0};
    errno = EAGAIN;
    if (::poll(&wanted, 1, kPollMilliseconds) > 0) got = ::read(descriptor_, buffer_.data(), buffer_.size());
  } while (got < 0 && (errno == EAGAIN || errno == EINTR));
  if (got < 0) refuse("cannot be read: " + system_reason());
  buffer_.resize(got);
  used_ = 0;
  bytes_read_ += got;
  if (!file_size_) ++arrivals_;
  at_end_ = got == 0;
}

void FileList::refuse(const std::string& problem) const {
  throw Error("the file list " + name_ + " " + problem);
}

}  // namespace histo
