#include "dataset/archive/members.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "dataset/archive/archive.hpp"
#include "dataset/companions.hpp"
#include "dataset/names.hpp"

namespace histo {
namespace {

using Type = MemberHeader::Type;

class MemberCopy : public ByteSource {
 public:
  explicit MemberCopy(std::vector<uint8_t> bytes) : bytes_(std::move(bytes)) {}

  uint64_t size() const override { return bytes_.size(); }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    MemorySource(bytes_).read_at(offset, into);
  }
  std::optional<Bytes> in_memory() const override { return bytes_; }

 private:
  std::vector<uint8_t> bytes_;
};

// The start of a member too large to unpack: enough to skip it, like any other file, if it is no image.
class OversizedMember : public ByteSource {
 public:
  // No less than the pipeline reads of a file before it knows the kind.
  static constexpr size_t kHeadBytes = size_t{1} << 20;

  OversizedMember(Bytes start, uint64_t size)
      : head_(start.begin(), start.begin() + std::min(start.size(), kHeadBytes)), size_(size) {}

  uint64_t size() const override { return size_; }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    if (offset + into.size() > head_.size()) {
      throw FileError("too large to unpack in memory: extract it, or raise --max-image-memory");
    }
    MemorySource(head_).read_at(offset, into);
  }

 private:
  std::vector<uint8_t> head_;
  uint64_t size_;
};

class ReadyMember : public Member {
 public:
  explicit ReadyMember(std::shared_ptr<const ByteSource> bytes) : bytes_(std::move(bytes)) {}

  std::shared_ptr<const ByteSource> open() const override { return bytes_; }
  uint64_t held_bytes() const override { return bytes_->in_memory() ? bytes_->size() : 0; }

 private:
  std::shared_ptr<const ByteSource> bytes_;
};

std::string_view without_leading_dots(std::string_view name) {
  while (name.starts_with("./") || name.starts_with('/')) name.remove_prefix(name.find('/') + 1);
  return name;
}

// The name up to its first hidden part, or nothing.
std::string_view hidden_prefix(std::string_view name) {
  for (size_t start = 0; start < name.size();) {
    const size_t end = std::min(name.find('/', start), name.size());
    if (is_hidden(name.substr(start, end - start))) return name.substr(0, end);
    start = end + 1;
  }
  return {};
}

std::string normal_name(const std::filesystem::path& name) {
  return std::string(without_leading_dots(name.lexically_normal().native()));
}

// Finds what a link in a tar points to. Made at the first link, as it holds every member's name.
class LinkIndex {
 public:
  explicit LinkIndex(const std::shared_ptr<const OpenFile>& file) {
    try {
      Archive archive(file);
      while (auto header = archive.next()) {
        const std::string name = normal_name(header->name);
        members_.insert_or_assign(name, std::move(*header));
      }
    } catch (const FileError&) {
      // The main pass reports the damage when it gets there.
    }
  }

  const MemberHeader* target_of(const MemberHeader& link) const {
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

 private:
  std::unordered_map<std::string, MemberHeader> members_;
};

// An archive that windows keep open. Their number is the process's, as its descriptors are.
class HeldArchive {
 public:
  explicit HeldArchive(std::shared_ptr<const OpenFile> open) : file(std::move(open)) { ++count; }
  ~HeldArchive() { --count; }
  HeldArchive(const HeldArchive&) = delete;
  HeldArchive& operator=(const HeldArchive&) = delete;

  static bool are_too_many() { return count >= kMost; }

  const std::shared_ptr<const OpenFile> file;

 private:
  static constexpr int kMost = 128;
  static inline std::atomic<int> count = 0;
};

class MemberReader {
 public:
  MemberReader(const std::string& path, std::shared_ptr<const OpenFile> file, Shard shard,
               const Limits& limits, const MemberOutlet& outlet)
      : prefix_(path + '/'),
        shard_(shard),
        // Below this a member is no burden, and the decoder's own check gives the better reason.
        most_bytes_(std::clamp(limits.image_memory, uint64_t{16} << 20, uint64_t{1} << 62)),
        outlet_(outlet),
        file_(std::move(file)),
        archive_(file_) {}

  std::unordered_map<std::string, Input> read_sidecars() {
    std::unordered_map<std::string, Input> sidecars;
    try {
      while (const auto header = archive_.next()) {
        ++position_;
        if (header->type == Type::folder || !is_sidecar_name(header->name)) continue;
        Input input{prefix_ + std::string(without_leading_dots(header->name))};
        attach_bytes(*header, input);
        if (input.kind != Input::Kind::file) sidecars.insert_or_assign(input.path, input);
      }
    } catch (const FileError&) {
      // The main pass reports the damage when it gets there.
    }
    return sidecars;
  }

  void run(const std::unordered_map<std::string, Input>& sidecars) {
    while (const auto header = archive_.next()) {
      ++position_;
      const std::string_view name = without_leading_dots(header->name);
      const std::string_view hidden = hidden_prefix(name);
      // As in a folder, all that lies in a hidden folder is one skipped entry.
      const bool in_hidden_folder = !hidden.empty() && hidden.size() < name.size();
      if (in_hidden_folder ? !hidden_folders_.emplace(hidden).second : header->type == Type::folder) continue;
      Input input{prefix_, static_cast<uint32_t>(prefix_.size()), Input::Kind::skipped};
      input.path += hidden.empty() ? name : hidden;
      const size_t key_start = prefix_.size() - 1 - base_name({prefix_.data(), prefix_.size() - 1}).size();
      if (!takes(shard_, std::string_view(input.path).substr(key_start))) continue;
      if (hidden.empty() && header->type != Type::other) attach_bytes(*header, input);
      input.companions = find_companions(input.path, [&](const std::string& path) -> std::optional<Input> {
        const auto found = sidecars.find(path);
        return found != sidecars.end() ? std::optional(found->second) : std::nullopt;
      });
      outlet_.put(std::move(input));
    }
  }

 private:
  void attach_bytes(const MemberHeader& header, Input& input) {
    try {
      const auto bytes = header.type == Type::file ? bytes_of(header) : bytes_behind_link(header);
      if (!bytes) return;
      input.member = std::make_shared<ReadyMember>(bytes);
      input.kind = Input::Kind::member;
      // Members' own dates are often all zero. The position tells apart two members of one name.
      const uint64_t modified = static_cast<uint64_t>(file_->stamp().modified_ns) + position_;
      input.stamp = {bytes->size(), static_cast<int64_t>(modified), file_->stamp().changed_ns};
    } catch (const FileError& error) {
      input.kind = Input::Kind::failed;
      input.reason = std::string("cannot be read from the archive: ") + error.what();
    }
  }

  std::shared_ptr<const ByteSource> bytes_of(const MemberHeader& header) {
    // Copies make the listing wait for the pipeline, which meanwhile lets earlier archives go.
    const bool may_hold = held_ || !HeldArchive::are_too_many() || header.size > most_bytes_;
    if (header.offset && may_hold) return window_on(header);
    if (header.size > most_bytes_) {
      return std::make_shared<OversizedMember>(archive_.read(OversizedMember::kHeadBytes), header.size);
    }
    outlet_.make_room(header.size);
    std::vector<uint8_t> bytes = archive_.read(most_bytes_ + 1);
    if (bytes.size() > most_bytes_) return std::make_shared<OversizedMember>(bytes, bytes.size());
    return std::make_shared<MemberCopy>(std::move(bytes));
  }

  std::shared_ptr<const ByteSource> bytes_behind_link(const MemberHeader& link) {
    if (link.offset) {
      if (!links_) links_.emplace(file_);
      if (const MemberHeader* target = links_->target_of(link)) return window_on(*target);
    }
    if (!has_image_extension(link.name)) return nullptr;
    throw FileError("a link to " + link.link_target + "; links are followed only within an uncompressed tar");
  }

  std::shared_ptr<const ByteSource> window_on(const MemberHeader& header) {
    if (header.size > file_->size() - *header.offset) throw FileError("the archive ends inside it");
    if (!held_) held_ = std::make_shared<const HeldArchive>(file_);
    return std::make_shared<FileWindow>(std::shared_ptr<const OpenFile>(held_, file_.get()), *header.offset,
                                        header.size);
  }

  const std::string prefix_;
  const Shard shard_;
  const uint64_t most_bytes_;
  const MemberOutlet& outlet_;
  const std::shared_ptr<const OpenFile> file_;
  std::shared_ptr<const HeldArchive> held_;
  Archive archive_;
  uint64_t position_ = 0;
  std::set<std::string> hidden_folders_;
  std::optional<LinkIndex> links_;
};

}  // namespace

void read_members(const std::string& path, Shard shard, const Limits& limits, const MemberOutlet& outlet) {
  Input whole{.path = path, .kind = Input::Kind::failed};
  std::shared_ptr<const OpenFile> file;
  try {
    file = std::make_shared<const OpenFile>(path);
    const auto sidecars =
        MemberReader(path, std::make_shared<const OpenFile>(path), shard, limits, outlet).read_sidecars();
    MemberReader(path, file, shard, limits, outlet).run(sidecars);
    return;
  } catch (const NotAnArchive& error) {
    if (has_archive_extension(path)) {
      whole.reason = error.what();
    } else {
      whole.kind = Input::Kind::skipped;
    }
  } catch (const FileError& error) {
    whole.reason = std::string(file ? "the archive is cut short or damaged: " : "") + error.what();
  }
  if (takes(shard, base_name(path))) outlet.put(std::move(whole));
}

}  // namespace histo
