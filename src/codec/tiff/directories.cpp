#include "codec/tiff/directories.hpp"

#include <tiff.h>

#include <algorithm>
#include <map>
#include <vector>

#include "core/error.hpp"
#include "io/byte_reader.hpp"

namespace histo {
namespace {

using Entries = std::map<uint16_t, std::vector<uint8_t>>;  // by tag: the type, the count and the value

class Directories {
 public:
  explicit Directories(const ByteSource& source) : reader_(source, "TIFF") {
    is_big_endian_ = reader_.take(2)[0] == 'M';
    word_bytes = take(2) == TIFF_VERSION_BIG ? 8 : 4;
    reader_.seek(word_bytes);
    next = take(word_bytes);
  }

  Entries read(uint64_t offset) {
    reader_.seek(offset);
    Entries entries;
    for (uint64_t count = take(count_bytes()); count > 0; --count) {
      const auto tag = static_cast<uint16_t>(take(2));
      const Bytes rest = reader_.take(2 + 2 * word_bytes);
      entries.try_emplace(tag, rest.begin(), rest.end());
    }
    next = take(word_bytes);
    return entries;
  }

  // Without the offset of the next.
  void append(const Entries& entries, std::vector<uint8_t>& to) const {
    append(entries.size(), count_bytes(), to);
    for (const auto& [tag, rest] : entries) {
      append(tag, 2, to);
      to.insert(to.end(), rest.begin(), rest.end());
    }
  }

  void append(uint64_t number, size_t bytes, std::vector<uint8_t>& to) const {
    for (size_t i = 0; i < bytes; ++i) to.push_back(number >> 8 * (is_big_endian_ ? bytes - 1 - i : i));
  }

  size_t word_bytes;  // of an offset; the first one lies as far into the file
  uint64_t next;

 private:
  size_t count_bytes() const { return word_bytes == 8 ? 8 : 2; }

  uint64_t take(size_t bytes) {
    uint64_t number = 0;
    const Bytes stored = reader_.take(bytes);
    for (size_t i = 0; i < bytes; ++i) number = number << 8 | stored[is_big_endian_ ? i : bytes - 1 - i];
    return number;
  }

  ByteReader reader_;
  bool is_big_endian_;
};

// The file with copies of its directories behind it, and a header that leads to those.
class MendedSource : public ByteSource {
 public:
  explicit MendedSource(const ByteSource& source) : source_(source) {
    Directories directories(source);
    const size_t word_bytes = directories.word_bytes;
    directories.append(source.size(), word_bytes, first_offset_);
    while (directories.next != 0) {
      Entries entries = directories.read(directories.next);
      if (entries.contains(TIFFTAG_STRIPOFFSETS))
        entries.emplace(TIFFTAG_STRIPBYTECOUNTS, entries[TIFFTAG_STRIPOFFSETS]);
      if (entries.contains(TIFFTAG_TILEOFFSETS))
        entries.emplace(TIFFTAG_TILEBYTECOUNTS, entries[TIFFTAG_TILEOFFSETS]);
      directories.append(entries, tail_);
      directories.append(directories.next == 0 ? 0 : source.size() + tail_.size() + word_bytes, word_bytes,
                         tail_);
      constexpr uint64_t kMostBytes = uint64_t{64} << 20;
      if (tail_.size() > std::min(2 * source.size(), kMostBytes)) {
        throw FileError("TIFF data is damaged: its pages do not end");
      }
    }
  }

  uint64_t size() const override { return source_.size() + tail_.size(); }

  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    const size_t own = std::min<uint64_t>(into.size(), source_.size() - std::min(offset, source_.size()));
    if (own > 0) source_.read_at(offset, into.first(own));
    if (own < into.size()) MemorySource(tail_).read_at(offset + own - source_.size(), into.subspan(own));
    for (size_t i = 0; i < first_offset_.size(); ++i) {
      if (const uint64_t at = first_offset_.size() + i - offset; at < into.size())
        into[at] = first_offset_[i];
    }
  }

 private:
  const ByteSource& source_;
  std::vector<uint8_t> first_offset_;
  std::vector<uint8_t> tail_;
};

}  // namespace

bool states_empty_strip(const ByteSource& source, uint64_t directory) {
  Directories directories(source);
  Entries entries = directories.read(directory);
  const Bytes sizes = entries[TIFFTAG_STRIPBYTECOUNTS];
  return !sizes.empty() &&
         std::ranges::all_of(sizes.last(directories.word_bytes), [](uint8_t byte) { return byte == 0; });
}

std::unique_ptr<const ByteSource> with_size_tables(const ByteSource& source) {
  return std::make_unique<MendedSource>(source);
}

}  // namespace histo
