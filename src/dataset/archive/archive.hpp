#pragma once

#include <clocale>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "io/open_file.hpp"

struct archive;
struct gzFile_s;

namespace histo {

// By its first bytes or, since old tars have no signature, by its name.
bool looks_like_archive(const std::string& path);

// The bytes are neither tar nor zip, though they may be compressed.
class NotAnArchive : public FileError {
 public:
  NotAnArchive() : FileError("not a tar or zip archive") {}
};

struct MemberHeader {
  enum class Type : uint8_t { file, folder, hard_link, symbolic_link, other };

  std::string name;
  Type type = Type::other;
  std::string link_target;
  uint64_t size = 0;               // 0 if the header does not say
  std::optional<uint64_t> offset;  // where the bytes lie in the archive's file, if they lie there as they are
};

// One pass over a tar or zip file, on the thread that made it. Every method throws FileError.
class Archive {
 public:
  explicit Archive(std::shared_ptr<const OpenFile> file);
  ~Archive();
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  // Nothing at the archive's proper end; any other end throws.
  std::optional<MemberHeader> next();
  // The current member's bytes, or the first `most` of them.
  std::vector<uint8_t> read(uint64_t most);

 private:
  enum class Format : uint8_t { tar, zip, zip_without_directory };
  struct Close {
    void operator()(archive* handle) const;
    void operator()(gzFile_s* gzip) const;
  };

  // libarchive gives names in the thread's locale, and drops those that the C locale cannot hold.
  class Utf8Locale {
   public:
    Utf8Locale();
    ~Utf8Locale();

   private:
    locale_t previous_;
  };

  bool open(Format format);
  ssize_t fill_block();
  int64_t seek(int64_t offset, int whence);
  void check_end();
  std::string last_error() const;

  Utf8Locale locale_;
  std::shared_ptr<const OpenFile> file_;
  Format format_ = Format::tar;
  uint64_t position_ = 0;
  std::vector<uint8_t> block_;
  size_t block_bytes_;
  bool plain_tar_ = false;
  uint64_t member_size_ = 0;
  std::unique_ptr<gzFile_s, Close> gzip_;
  std::unique_ptr<archive, Close> handle_;
};

}  // namespace histo
