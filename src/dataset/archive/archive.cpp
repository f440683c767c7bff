#include "dataset/archive/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string_view>

#include "dataset/names.hpp"

namespace histo {
namespace {

using namespace std::string_view_literals;

constexpr size_t kTarRecordBytes = 512;
constexpr size_t kBlockBytes = size_t{128} << 10;
// Enough for a PAX header, its data and the member's own header in one read.
constexpr size_t kHeaderBlockBytes = 4 * kTarRecordBytes;
// A header's word is trusted with no more memory than this.
constexpr uint64_t kMaxFirstAllocation = uint64_t{64} << 20;

enum class Signature : uint8_t { none, tar, zip, gzip, other_compression };

Signature signature_of(const OpenFile& file) {
  std::array<uint8_t, kTarRecordBytes> bytes{};
  file.read_at(0, std::span(bytes).first(std::min<uint64_t>(bytes.size(), file.size())));
  const std::string_view head(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (head.substr(257).starts_with("ustar")) return Signature::tar;
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) return Signature::zip;
  if (head.starts_with("\x1F\x8B")) return Signature::gzip;
  for (const auto magic : {"BZh"sv, "\xFD\x37zXZ"sv, "\x28\xB5\x2F\xFD"sv, "\x04\x22\x4D\x18"sv}) {
    if (head.starts_with(magic)) return Signature::other_compression;
  }
  return Signature::none;
}

MemberHeader header_of(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  MemberHeader header{.name = name != nullptr ? name : "(unreadable name)"};
  header.size = static_cast<uint64_t>(std::max<int64_t>(0, archive_entry_size(entry)));
  if (const char* hard = archive_entry_hardlink(entry); hard != nullptr && header.size == 0) {
    header.type = MemberHeader::Type::hard_link;
    header.link_target = hard;
  } else if (const char* soft = archive_entry_symlink(entry); soft != nullptr) {
    header.type = MemberHeader::Type::symbolic_link;
    header.link_target = soft;
  } else if (archive_entry_filetype(entry) == AE_IFREG) {
    header.type = MemberHeader::Type::file;
  } else if (archive_entry_filetype(entry) == AE_IFDIR) {
    header.type = MemberHeader::Type::folder;
  }
  return header;
}

}  // namespace

bool looks_like_archive(const std::string& path) {
  try {
    return signature_of(OpenFile(path)) != Signature::none || has_archive_extension(path);
  } catch (const FileError&) {
    return has_archive_extension(path);  // either way, opening it again gives the reason
  }
}

void Archive::Close::operator()(archive* handle) const { archive_read_free(handle); }
void Archive::Close::operator()(gzFile_s* gzip) const { gzclose(gzip); }

Archive::Utf8Locale::Utf8Locale() {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  previous_ = uselocale(utf8);
}

Archive::Utf8Locale::~Utf8Locale() { uselocale(previous_); }

Archive::Archive(std::shared_ptr<const OpenFile> file)
    : file_(std::move(file)), block_(kBlockBytes), block_bytes_(kBlockBytes) {
  const Signature signature = signature_of(*file_);
  if (signature == Signature::gzip) {
    // libarchive's own gzip filter checks no CRC, and drops the last 64 KiB before a cut.
    gzip_.reset(gzdopen(::fcntl(file_->descriptor(), F_DUPFD_CLOEXEC, 0), "rb"));
    if (!gzip_) throw FileError("cannot be opened: " + system_reason());
    gzbuffer(gzip_.get(), kBlockBytes);
  }
  const bool opened = signature == Signature::zip ? open(Format::zip) || open(Format::zip_without_directory)
                                                  : open(Format::tar);
  if (!opened && signature != Signature::tar && archive_errno(handle_.get()) == EILSEQ) throw NotAnArchive();
  if (!opened) throw FileError(last_error());
  plain_tar_ = format_ == Format::tar && !gzip_ && archive_filter_count(handle_.get()) == 1;
}

Archive::~Archive() = default;

bool Archive::open(Format format) {
  format_ = format;
  position_ = 0;
  handle_.reset(archive_read_new());
  archive* handle = handle_.get();
  if (handle == nullptr) throw std::bad_alloc();
  if (format == Format::zip) archive_read_support_format_zip_seekable(handle);
  if (format == Format::zip_without_directory) archive_read_support_format_zip_streamable(handle);
  if (format == Format::tar) {
    archive_read_support_format_tar(handle);
    archive_read_set_format_option(handle, "tar", "read_concatenated_archives", "1");
    archive_read_support_filter_bzip2(handle);
    archive_read_support_filter_lz4(handle);
    archive_read_support_filter_xz(handle);
    archive_read_support_filter_zstd(handle);
  }
  archive_read_set_callback_data(handle, this);
  archive_read_set_read_callback(handle, [](archive*, void* self, const void** block) -> la_ssize_t {
    *block = static_cast<Archive*>(self)->block_.data();
    return static_cast<Archive*>(self)->fill_block();
  });
  if (!gzip_) {
    archive_read_set_seek_callback(handle,
                                   [](archive*, void* self, la_int64_t offset, int whence) -> la_int64_t {
                                     return static_cast<Archive*>(self)->seek(offset, whence);
                                   });
    archive_read_set_skip_callback(handle, [](archive*, void* self, la_int64_t bytes) -> la_int64_t {
      const int64_t before = static_cast<Archive*>(self)->seek(0, SEEK_CUR);
      return static_cast<Archive*>(self)->seek(bytes, SEEK_CUR) - before;
    });
  }
  return archive_read_open1(handle) == ARCHIVE_OK;
}

ssize_t Archive::fill_block() {
  if (gzip_) {
    const int got = gzread(gzip_.get(), block_.data(), kBlockBytes);
    int code = Z_OK;
    gzerror(gzip_.get(), &code);
    if (got > 0 || code == Z_OK) return got;
    archive_set_error(handle_.get(), EIO, code == Z_BUF_ERROR ? "the gzip data ends early" : "bad gzip data");
    return -1;
  }
  const size_t bytes = std::min(block_bytes_, file_->size() - position_);
  try {
    file_->read_at(position_, std::span(block_).first(bytes));
  } catch (const FileError& error) {
    archive_set_error(handle_.get(), EIO, "%s", error.what());
    return -1;
  }
  position_ += bytes;
  return static_cast<ssize_t>(bytes);
}

// Stops at the file's end, so that skipping past a cut is noticed.
int64_t Archive::seek(int64_t offset, int whence) {
  const auto size = static_cast<int64_t>(file_->size());
  const int64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_END ? size : static_cast<int64_t>(position_);
  position_ = origin + std::clamp(offset, -origin, size - origin);
  return static_cast<int64_t>(position_);
}

std::optional<MemberHeader> Archive::next() {
  archive_entry* entry = nullptr;
  block_bytes_ = plain_tar_ ? kHeaderBlockBytes : kBlockBytes;
  const int status = archive_read_next_header(handle_.get(), &entry);
  if (status == ARCHIVE_EOF) {
    check_end();
    return std::nullopt;
  }
  // A warning is about a name's encoding, or an attribute that does not matter here.
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw FileError(last_error());
  MemberHeader header = header_of(entry);
  member_size_ = header.size;
  if (plain_tar_ && archive_entry_sparse_count(entry) == 0) {
    header.offset = archive_filter_bytes(handle_.get(), 0);
  }
  return header;
}

// libarchive takes a cut between two members for the end.
void Archive::check_end() {
  if (format_ == Format::zip_without_directory) throw FileError("the zip directory is missing");
  if (format_ == Format::tar &&
      archive_filter_bytes(handle_.get(), 0) == archive_read_header_position(handle_.get())) {
    throw FileError("the tar end marker is missing");
  }
}

std::vector<uint8_t> Archive::read(uint64_t most) {
  // One byte to spare, so that the read which finds the end and checks the CRC has room.
  std::vector<uint8_t> bytes(std::min({most, member_size_ + 1, kMaxFirstAllocation}));
  size_t filled = 0;
  block_bytes_ = kBlockBytes;
  while (filled < most) {
    if (filled == bytes.size()) bytes.resize(std::min(most, std::max(2 * filled, kBlockBytes)));
    const la_ssize_t got = archive_read_data(handle_.get(), &bytes[filled], bytes.size() - filled);
    if (got < 0) throw FileError(last_error());
    if (got == 0) break;
    filled += got;
  }
  bytes.resize(filled);
  if (bytes.capacity() > 2 * filled) bytes.shrink_to_fit();
  return bytes;
}

std::string Archive::last_error() const {
  const char* error = archive_error_string(handle_.get());
  const std::string_view text = error != nullptr ? error : "the data ends early";
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace histo
