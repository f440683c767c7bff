#include "dataset/archive/entries.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "dataset/companions.hpp"
#include "dataset/names.hpp"

namespace histo {

std::string_view hidden_prefix(std::string_view name) {
  for (size_t start = 0; start < name.size();) {
    const size_t end = std::min(name.find('/', start), name.size());
    if (is_hidden(name.substr(start, end - start))) return name.substr(0, end);
    start = end + 1;
  }
  return {};
}

std::string_view without_leading_dots(std::string_view name) {
  while (name.starts_with("./") || name.starts_with('/')) name.remove_prefix(name.find('/') + 1);
  return name;
}

void refuse_link(const std::string& target) {
  throw FileError("a link to " + target + "; links are followed only within an uncompressed tar");
}

ArchiveEntries::ArchiveEntries(const Input& whole, const std::optional<FileStamp>& stamp,
                               const Listing& listing)
    : prefix_(whole.path.empty() ? "" : whole.path + '/'),
      shard_key_start_(whole.path.size() - base_name(whole.path).size()),
      root_length_(whole.root_length > 0 ? whole.root_length : static_cast<uint32_t>(prefix_.size())),
      stamp_(stamp),
      shard_(whole.share),
      listing_(listing),
      is_nested_(listing.choice().nested || whole.role == Input::Role::container) {}

void ArchiveEntries::note_name(std::string_view name) {
  if (is_nested_ || holds_an_image_ || !listing_.has_image_name(name)) return;
  name = without_leading_dots(name);
  holds_an_image_ =
      hidden_prefix(name).empty() && !listing_.filter().excludes(prefix_ + std::string(name), root_length_);
}

bool ArchiveEntries::opens(std::string_view path) const {
  return opens_containers() && has_container_name(path);
}

std::optional<Input> ArchiveEntries::entry_for(std::string_view name, bool is_folder) {
  name = without_leading_dots(name);
  const std::string_view hidden = hidden_prefix(name);
  // As in a folder, all that lies in a hidden folder is one skipped entry.
  const bool in_hidden_folder = !hidden.empty() && hidden.size() < name.size();
  if (in_hidden_folder ? !hidden_folders_.emplace(hidden).second : is_folder) return std::nullopt;
  return visible_entry_for(hidden.empty() ? name : hidden);
}

std::optional<Input> ArchiveEntries::visible_entry_for(std::string_view name) const {
  Input entry{.root_length = root_length_, .kind = Input::Kind::skipped};
  entry.path.reserve(prefix_.size() + name.size());
  entry.path.append(prefix_).append(name);
  if (!takes(shard_, std::string_view(entry.path).substr(shard_key_start_))) return std::nullopt;
  return entry;
}

bool ArchiveEntries::is_passed_over(std::string_view name) {
  return !hidden_prefix(name).empty() || is_sidecar_name(name);
}

void ArchiveEntries::attach(Input& entry, std::shared_ptr<const Member> member, uint64_t size,
                            uint64_t position) const {
  entry.kind = Input::Kind::member;
  entry.member = std::move(member);
  // Members' own dates are often all zero. The position tells apart two members of one name.
  if (stamp_) {
    const uint64_t modified = static_cast<uint64_t>(stamp_->modified_ns) + position;
    entry.stamp = {size, static_cast<int64_t>(modified), stamp_->changed_ns};
  }
  if (opens(entry.path)) entry.role = Input::Role::container;
  entry.companions = nullptr;
  if (sidecars_.empty()) return;
  entry.companions = find_companions(entry.path, [this](const std::string& path) -> std::optional<Input> {
    const auto found = sidecars_.find(path);
    return found != sidecars_.end() ? std::optional(found->second) : std::nullopt;
  });
}

void ArchiveEntries::fail(Input& entry, std::string_view reason) {
  entry = {std::move(entry.path), entry.root_length, Input::Kind::failed,
           std::string(kUnreadableMember).append(reason)};
}

Input& ArchiveEntries::add_sidecar(std::string_view name) {
  const std::string path = prefix_ + std::string(without_leading_dots(name));
  return sidecars_[path] = {.path = path};
}

std::optional<Input> entry_for_whole(const Input& whole, Input::Kind kind, std::string reason) {
  if (!takes(whole.share, base_name(whole.path))) return std::nullopt;
  return Input{.path = whole.path,
               .root_length = whole.root_length,
               .kind = kind,
               .reason = std::move(reason),
               .role = Input::Role::holder};
}

}  // namespace histo
