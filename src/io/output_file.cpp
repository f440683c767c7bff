#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

namespace histo {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

[[noreturn]] void cannot_write(std::string_view name) {
  throw Error(fmt::format("cannot write {}: {}", name, std::generic_category().message(errno)));
}

}  // namespace

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno == EPIPE) throw ClosedPipe();
    if (written < 0 && errno != EINTR) cannot_write(name);
    if (written > 0) bytes.remove_prefix(written);
  }
}

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         ::strncasecmp(&path[path.size() - extension.size()], extension.data(), extension.size()) == 0;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  const bool exists = ::stat(path_.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    return;
  }
  if (exists ? ::access(path_.c_str(), W_OK) != 0 : errno != ENOENT) fail();
  const auto target = exists ? std::filesystem::canonical(path_) : std::filesystem::path(path_);
  target_ = target;
  draft_ = target.parent_path() / fmt::format(".histo-{:08x}.tmp", std::random_device()());
  descriptor_ = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
  if (exists) ::fchmod(descriptor_, status.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() > kBufferBytes) {
    write_all(descriptor_, bytes, path_);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::flush() {
  write_all(descriptor_, buffer_, path_);
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!draft_.empty() && ::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void OutputFile::fail() const { cannot_write(path_); }

}  // namespace histo
