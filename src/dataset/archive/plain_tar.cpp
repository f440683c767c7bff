#include "dataset/archive/plain_tar.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "dataset/archive/entries.hpp"
#include "dataset/companions.hpp"
#include "io/byte_reader.hpp"

namespace histo {
namespace {

using Type = MemberHeader::Type;

constexpr size_t kRecordBytes = 512;
constexpr size_t kMostExtensionBytes = size_t{64} << 10;

bool mentions_sidecar(std::string_view text) {
  return std::ranges::any_of(kSidecarSuffixes,
                             [text](auto suffix) { return text.find(suffix) != text.npos; });
}

std::optional<uint64_t> octal(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(' '), field.size()));
  uint64_t value = 0;
  if (std::from_chars(field.data(), field.data() + field.size(), value, 8).ec != std::errc()) return {};
  return value;
}

std::string normal_name(const std::filesystem::path& name) {
  return std::string(without_leading_dots(name.lexically_normal().native()));
}

}  // namespace

// Whatever is unusual is left to libarchive.
std::optional<uint64_t> count_if_without_sidecars(const ByteSource& tar, const std::function<void()>& stop) {
  uint64_t members = 0;
  for (FileCursor cursor(tar); cursor.remaining() >= kRecordBytes; stop()) {
    const std::string_view header = as_text(cursor.ahead(kRecordBytes).first(kRecordBytes));
    cursor.skip(kRecordBytes);
    if (std::ranges::count(header, '\0') == kRecordBytes) continue;
    const std::string_view name = header.substr(0, 100);
    const std::optional<uint64_t> size = octal(header.substr(124, 12));
    const char type = header[156];
    if (!size || mentions_sidecar(name)) return std::nullopt;
    if (type == 'x' || type == 'g' || type == 'L' || type == 'K') {  // PAX records, and GNU's long names
      if (*size > kMostExtensionBytes) return std::nullopt;
      const std::string_view text = as_text(cursor.ahead(*size)).substr(0, *size);
      if (mentions_sidecar(text) || text.find("size=") != text.npos) return std::nullopt;
    } else if (type == '0' || type == '\0' || (*size == 0 && type != 'S')) {
      ++members;
    } else {
      return std::nullopt;
    }
    cursor.skip((*size + kRecordBytes - 1) / kRecordBytes * kRecordBytes);
  }
  return members;
}

LinkIndex::LinkIndex(const ByteSource& tar, const std::function<void()>& stop) {
  try {
    FileCursor cursor(tar);
    MemberSequence sequence(cursor, MemberSequence::Format::plain_tar, stop);
    while (auto header = sequence.next()) {
      const std::string name = normal_name(header->name);
      members_.insert_or_assign(name, std::move(*header));
    }
  } catch (const FileError&) {
    // The main pass reports the damage when it gets there.
  }
}

const MemberHeader* LinkIndex::target_of(const MemberHeader& link) const {
  constexpr int kMaxHops = 40;
  const MemberHeader* at = &link;
  for (int hop = 0; hop < kMaxHops && at->type != Type::file; ++hop) {
    std::filesystem::path target = at->link_target;
    if (at->type == Type::symbolic_link) target = std::filesystem::path(at->name).parent_path() / target;
    const auto found = members_.find(normal_name(target));
    if (found == members_.end()) return nullptr;
    at = &found->second;
  }
  return at->type == Type::file && at->offset ? at : nullptr;
}

}  // namespace histo
