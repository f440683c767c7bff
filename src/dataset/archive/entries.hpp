#pragma once

#include <set>
#include <unordered_map>

#include "dataset/listing.hpp"

namespace histo {

constexpr std::string_view kDamagedArchive = "the archive is cut short or damaged: ";
constexpr std::string_view kUnreadableMember = "cannot be read from the archive: ";

// A member's name up to its first hidden part, or nothing.
std::string_view hidden_prefix(std::string_view name);
std::string_view without_leading_dots(std::string_view name);
[[noreturn]] void refuse_link(const std::string& target);

// Turns the names in one archive into the entries that its files would be in a folder. A member's position
// counts from 1, folders included.
class ArchiveEntries {
 public:
  // With no stamp, the entries have none.
  ArchiveEntries(const Input& whole, const std::optional<FileStamp>& stamp, const Listing& listing);

  // Any name may say that containers stay closed, so all should be noted before a member is attached.
  void note_name(std::string_view name);
  bool opens_containers() const { return is_nested_ || !holds_an_image_; }
  bool opens(std::string_view path) const;

  // A skipped entry, or none for a folder or for another shard's member.
  std::optional<Input> entry_for(std::string_view name, bool is_folder);
  // The same, under its whole name even if that is hidden.
  std::optional<Input> visible_entry_for(std::string_view name) const;
  // Whether its entry stays skipped, whatever its bytes are.
  static bool is_passed_over(std::string_view name);
  // Makes the entry a member, with its companions.
  void attach(Input& entry, std::shared_ptr<const Member> member, uint64_t size, uint64_t position) const;
  static void fail(Input& entry, std::string_view reason);

  // Every sidecar must be added before any member is attached. Gives the entry to attach or to fail.
  Input& add_sidecar(std::string_view name);

 private:
  const std::string prefix_;
  const size_t shard_key_start_;
  const uint32_t root_length_;
  const std::optional<FileStamp> stamp_;
  const Shard shard_;
  const Listing& listing_;
  const bool is_nested_;
  bool holds_an_image_ = false;
  std::set<std::string, std::less<>> hidden_folders_;
  std::unordered_map<std::string, Input> sidecars_;
};

// The archive itself as a failed or a skipped entry, if it is this shard's to give.
std::optional<Input> entry_for_whole(const Input& whole, Input::Kind kind, std::string reason);

}  // namespace histo
