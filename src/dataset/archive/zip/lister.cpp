#include "dataset/archive/zip/lister.hpp"

#include <climits>
#include <utility>

#include "dataset/archive/entries.hpp"
#include "dataset/archive/lister.hpp"
#include "dataset/archive/zip/member.hpp"
#include "dataset/companions.hpp"
#include "dataset/names.hpp"

namespace histo::zip {
namespace {

// Neighbours share an allocation and a reference count, as they mostly go to one worker.
struct MemberBatch {
  static constexpr size_t kMembers = 64;

  std::shared_ptr<const Archive> archive;
  std::vector<Member> members;
};

// x.z01, x.z02 and so on, or 7-Zip's x.zip.001.
bool has_name_of_part(std::string_view path) {
  const std::string_view stem = path.substr(0, path.find_last_not_of("0123456789") + 1);
  return path.size() >= stem.size() + 2 && ends_with_any(stem, {".z", ".zip."});
}

class DirectoryLister : public Lister {
 public:
  explicit DirectoryLister(ArchiveInOrder source) : source_(std::move(source)) {}

  std::optional<Input> next() override {
    if (!std::exchange(has_started_, true)) {
      if (auto refusal = start()) return refusal;
    }
    if (in_order_) return in_order_->next();
    while (entries_ && position_ < archive_->directory.entries().size()) {
      const Entry& entry = archive_->directory.entries()[position_++];
      if (auto input = input_for(entry, *entries_)) return input;
    }
    return std::nullopt;
  }

  uint64_t entries_to_come() const override {
    if (in_order_) return in_order_->entries_to_come();
    return archive_ ? (archive_->directory.entries().size() - position_) / source_.whole.share.count : 0;
  }

 private:
  std::optional<Input> start() {
    try {
      const OpenContainer open = open_container(source_.whole);
      file_ = open.bytes;
      if (const auto end = find_end_record(*file_)) {
        archive_ = std::make_shared<const Archive>(source_.whole, file_, *end, source_.listing);
        add_sidecars(entries_.emplace(source_.whole, open.stamp, *source_.listing));
        return std::nullopt;
      }
      if (has_name_of_part(source_.whole.path)) refuse_multi_part();
      if (signature_of(*file_) == Signature::zip) source_.known_damage = "the zip directory is missing";
    } catch (const RefusedArchive& error) {
      return entry_for_whole(source_.whole, Input::Kind::failed, error.what());
    } catch (const FileError& error) {
      if (!file_) return entry_for_whole(source_.whole, Input::Kind::failed, error.what());
      source_.known_damage = error.what();
    }
    in_order_ = list_in_order(source_);
    return std::nullopt;
  }

  void add_sidecars(ArchiveEntries& entries) {
    for (const Entry& entry : archive_->directory.entries()) {
      ++position_;
      entries.note_name(entry.name);
      if (entry.is_folder || !is_sidecar_name(entry.name)) continue;
      Input& sidecar = entries.add_sidecar(entry.name);
      try {
        attach(entry, sidecar, entries);
      } catch (const FileError& error) {
        ArchiveEntries::fail(sidecar, error.what());
      }
    }
    position_ = 0;
  }

  std::optional<Input> input_for(const Entry& entry, ArchiveEntries& entries) {
    std::optional<Input> input;
    try {
      const bool is_passed_over = ArchiveEntries::is_passed_over(entry.name);
      // No worker will look at it, and damage to the directory may be what hides it. It cannot spell
      // __MACOSX.
      if (is_passed_over && entry.size > 0 && !entry.name.starts_with("__MACOSX/")) find_data(*file_, entry);
      input = entries.entry_for(entry.name, entry.is_folder);
      if (input && !is_passed_over) attach(entry, *input, entries);
    } catch (const FileError& error) {
      if (!input) input = entries.visible_entry_for(entry.name);
      if (input) ArchiveEntries::fail(*input, error.what());
    }
    return input;
  }

  void attach(const Entry& entry, Input& input, const ArchiveEntries& entries) {
    if (const auto target = link_target_of(entry)) {
      if (source_.listing->has_image_name(entry.name) || is_sidecar_name(entry.name)) refuse_link(*target);
      return;
    }
    if (!batch_ || batch_->members.size() == MemberBatch::kMembers) {
      batch_ = std::make_shared<MemberBatch>(MemberBatch{archive_});
      batch_->members.reserve(MemberBatch::kMembers);
    }
    entries.attach(input, {batch_, &batch_->members.emplace_back(*archive_, entry)}, entry.size, position_);
  }

  // One bit tells a link from a file, so the bytes must look like a path too.
  std::optional<std::string> link_target_of(const Entry& entry) const {
    if (!entry.is_link || entry.size > PATH_MAX) return std::nullopt;
    const auto bytes = Member(*archive_, entry).open();
    const std::string_view target = as_text(bytes->in_memory().value_or(Bytes{}));
    if (std::ranges::any_of(target, [](uint8_t byte) { return byte < ' '; })) return std::nullopt;
    return std::string(target);
  }

  ArchiveInOrder source_;
  bool has_started_ = false;
  std::shared_ptr<const ByteSource> file_;
  std::shared_ptr<const Archive> archive_;
  std::optional<ArchiveEntries> entries_;
  size_t position_ = 0;
  std::shared_ptr<MemberBatch> batch_;
  std::unique_ptr<Lister> in_order_;
};

}  // namespace

std::unique_ptr<Lister> list_by_directory(ArchiveInOrder archive) {
  return std::make_unique<DirectoryLister>(std::move(archive));
}

}  // namespace histo::zip
