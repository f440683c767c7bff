#include "dataset/archive/tar_skim.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "io/byte_reader.hpp"

namespace histo {
namespace {

using namespace std::string_view_literals;

constexpr size_t kRecordBytes = 512;
constexpr size_t kMostExtensionBytes = size_t{64} << 10;

std::string_view up_to_zero(std::string_view text) { return text.substr(0, text.find('\0')); }

std::optional<uint64_t> number_in(std::string_view field, int base) {
  field.remove_prefix(std::min(field.find_first_not_of(' '), field.size()));
  uint64_t value = 0;
  if (std::from_chars(field.data(), field.data() + field.size(), value, base).ec != std::errc()) return {};
  return value;
}

uint32_t sum_of(Bytes bytes) { return std::accumulate(bytes.begin(), bytes.end(), 0U); }

class Skimmer {
 public:
  explicit Skimmer(const ByteSource& tar) : cursor_(tar) {}

  Skim run(const std::function<void(const MemberHeader&)>& visit, const std::function<void()>& stop) {
    bool has_end_marker = false;
    for (; skim_ != Skim::lost && cursor_.remaining() >= kRecordBytes; stop()) {
      const Bytes record = cursor_.ahead(kRecordBytes).first(kRecordBytes);
      cursor_.skip(kRecordBytes);
      const uint32_t sum = sum_of(record);
      has_end_marker = sum == 0;
      if (has_end_marker || !read_header(record, sum)) continue;
      visit(member_);
      member_.name.clear();
    }
    if (!has_end_marker || cursor_.remaining() > 0 || !member_.name.empty()) lower_to(Skim::rough);
    return skim_;
  }

 private:
  // False if it only says something of the next one.
  bool read_header(Bytes record, uint32_t sum) {
    const std::string_view header = as_text(record);
    const std::optional<uint64_t> size = number_in(header.substr(124, 12), 8);
    const char type = header[156];
    const bool is_file = type == '0' || type == '\0';
    const bool is_extension = "xgLK"sv.find(type) != std::string_view::npos;
    if (!size || type == 'S' || (!is_file && *size > (is_extension ? kMostExtensionBytes : 0))) {
      lower_to(Skim::lost);
      return false;
    }
    const bool is_posix = header.substr(257, 8) == "ustar\00000"sv;
    const std::string_view checksum = header.substr(148, 8);
    const bool is_sound = checksum.find_first_not_of("01234567 \0"sv) == std::string_view::npos &&
                          number_in(checksum, 8) == sum - sum_of(record.subspan(148, 8)) + 8 * ' ';
    if (!is_sound || (!is_posix && header.substr(257, 8) != "ustar  \0"sv)) lower_to(Skim::rough);
    if (is_extension) {
      read_extension(type, as_text(cursor_.ahead(*size)).substr(0, *size));
    } else {
      if (member_.name.empty()) set_name(is_posix ? up_to_zero(header.substr(345, 155)) : "", header);
      const bool is_plain = is_file ? !member_.name.empty() && !member_.name.ends_with('/') : type == '5';
      if (!is_plain) lower_to(Skim::rough);
      member_.type = is_file ? MemberHeader::Type::file : MemberHeader::Type::folder;
      member_.size = size;
      member_.offset = cursor_.source().size() - cursor_.remaining();
    }
    cursor_.skip((*size + kRecordBytes - 1) / kRecordBytes * kRecordBytes);
    return !is_extension;
  }

  void set_name(std::string_view folder, std::string_view header) {
    member_.name = folder;
    if (!folder.empty() && !folder.ends_with('/')) member_.name += '/';
    member_.name += up_to_zero(header.substr(0, 100));
  }

  // GNU's long name, or PAX's records of the form "LENGTH KEY=VALUE\n".
  void read_extension(char type, std::string_view text) {
    if (!member_.name.empty() && type != 'K') return lower_to(Skim::lost);
    if (type == 'g' || type == 'K') lower_to(Skim::rough);
    if (type == 'L') member_.name = up_to_zero(text);
    while (type == 'x' && !text.empty()) {
      const uint64_t length = number_in(text, 10).value_or(0);
      const size_t key = text.find(' ') + 1;
      if (length <= key || length > text.size() || text[length - 1] != '\n') return lower_to(Skim::lost);
      const std::string_view record = text.substr(key, length - key - 1);
      text.remove_prefix(length);
      if (record.find("size=") != record.npos || record.starts_with("GNU.")) return lower_to(Skim::lost);
      if (record.starts_with("linkpath=") || record.find('=') == record.npos) lower_to(Skim::rough);
      if (!record.starts_with("path=")) continue;
      member_.name = up_to_zero(record.substr(5));
      if (std::ranges::any_of(record, [](uint8_t byte) { return byte >= 0x80; })) lower_to(Skim::rough);
    }
  }

  void lower_to(Skim skim) { skim_ = std::max(skim_, skim); }

  FileCursor cursor_;
  MemberHeader member_;
  Skim skim_ = Skim::exact;
};

}  // namespace

Skim skim_tar(const ByteSource& tar, const std::function<void(const MemberHeader&)>& visit,
              const std::function<void()>& stop) {
  return Skimmer(tar).run(visit, stop);
}

}  // namespace histo
