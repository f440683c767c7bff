#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "io/drafts.hpp"

namespace histo {
namespace {

namespace fs = std::filesystem;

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

fs::path behind_links(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path target = fs::path(".") / path;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target);
  }
  const fs::path folder = fs::canonical(target.parent_path(), error);
  return error ? target : folder / target.filename();
}

void require_writable_folder(const std::string& path) {
  const fs::path folder = behind_links(path).parent_path();
  if (::faccessat(AT_FDCWD, folder.c_str(), W_OK, AT_EACCESS) == 0) return;
  if (errno != EACCES && errno != EPERM && errno != EROFS) cannot_write(path);
  throw Error(fmt::format("cannot write {}: the folder {} is read-only ({})", path, folder.native(),
                          std::generic_category().message(errno)));
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(behind_links(path_)) {
  struct stat status {};
  const bool exists = ::stat(path_.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) fail();
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    return;
  }
  require_writable_folder(path_);
  if (exists && ::access(path_.c_str(), W_OK) != 0) fail();
  remove_abandoned_drafts(target_.parent_path());
  draft_ = draft_name_in(target_.parent_path());
  descriptor_ = create_draft(draft_);
  if (descriptor_ < 0) fail();
  if (exists) ::fchmod(descriptor_, status.st_mode & 0777);
}

OutputFile::~OutputFile() {
  ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
  if (!former_.empty()) ::unlink(former_.c_str());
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

void OutputFile::finish() {
  flush();
  // A network file system reports a full disk only on closing. The first descriptor keeps the draft's lock.
  if (::close(::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0)) != 0) fail();
}

void OutputFile::replace_target() {
  if (draft_.empty()) return;
  former_ = draft_name_in(target_.parent_path());
  target_existed_ = ::link(target_.c_str(), former_.c_str()) == 0 || errno != ENOENT;
  if (::rename(draft_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::restore_target() noexcept {
  if (draft_.empty()) return;
  target_existed_ ? ::rename(former_.c_str(), target_.c_str()) : ::unlink(target_.c_str());
}

void OutputFile::fail() const { cannot_write(path_); }

OutputFile& Outputs::add(const std::string& path) {
  for (const OutputFile& file : files_) {
    if (!file.draft_.empty() && file.target_ == behind_links(path)) {
      throw UsageError(path + " is named for two outputs");
    }
  }
  return files_.emplace_back(path);
}

std::vector<std::string> Outputs::paths() const {
  std::vector<std::string> paths;
  for (const OutputFile& file : files_) paths.insert(paths.end(), {file.path_, file.target_, file.draft_});
  return paths;
}

void Outputs::commit() {
  for (OutputFile& file : files_) file.finish();
  auto next = files_.begin();
  try {
    for (; next != files_.end(); ++next) next->replace_target();
  } catch (const Error&) {
    while (next != files_.begin()) (--next)->restore_target();
    throw;
  }
  files_.clear();
}

}  // namespace histo
