#include "dataset/archive/link_index.hpp"

#include <filesystem>

#include "dataset/archive/entries.hpp"

namespace histo {
namespace {

using Type = MemberHeader::Type;

std::string normal_name(const std::filesystem::path& name) {
  return std::string(without_leading_dots(name.lexically_normal().native()));
}

}  // namespace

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
