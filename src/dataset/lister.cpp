#include "dataset/lister.hpp"

#include <algorithm>
#include <deque>

#include "core/error.hpp"
#include "dataset/archive/archive.hpp"
#include "dataset/archive/lister.hpp"
#include "dataset/busy_folders.hpp"
#include "dataset/file_list.hpp"
#include "dataset/folder_walk.hpp"
#include "dataset/listed_folders.hpp"
#include "dataset/names.hpp"
#include "io/cores.hpp"

namespace histo {
namespace {

// With this many named paths for each shard, archives are shared out whole, and no shard opens another's.
constexpr size_t kPathsForWholeArchives = 16;

// One path of the command line or the list: a single entry, or a lister of many.
struct Root {
  std::optional<Input> entry;
  std::unique_ptr<Lister> lister;
  bool is_archive = false;
};

class DatasetLister : public Lister {
 public:
  DatasetLister(const InputSpec& spec, const Limits& limits, const std::atomic<bool>* cancel)
      : spec_(spec), listing_(std::make_shared<Listing>(spec, limits, cancel)) {
    for (const std::string& path : spec.paths) {
      struct stat status {};
      if (::stat(path.c_str(), &status) != 0) throw Error(path + ": " + system_reason());
    }
    if (spec.files_from) list_.emplace(*spec.files_from, *listing_);
  }
  ~DatasetLister() override { listing_->abandon(); }

  std::optional<Input> next() override {
    std::optional<Input> input = next_entry();
    if (input && input->kind == Input::Kind::file && !input->companions) {
      busy_folders_.find_companions_of(*input, list_ ? list_->arrivals() : 0);
    }
    return input;
  }

  // Takes each path that has not been looked into to hold as much as those before it.
  uint64_t entries_to_come() const override {
    uint64_t known = 0;
    uint64_t unknown = spec_.paths.size() - next_path_ + (list_ ? list_->lines_to_come() : 0);
    uint64_t measured = roots_finished_;
    for (const Root& root : roots_) {
      const uint64_t entries =
          root.lister ? root.lister->entries_to_come() : uint64_t{root.entry.has_value()};
      const bool is_known = entries > 0 || !root.lister || &root == &roots_.front();
      known += entries;
      ++(is_known ? measured : unknown);
    }
    const double in_each = measured > 0 ? 1.0 * (given_by_roots_ + known) / measured : 1;
    return spec_.found.size() - next_found_ + known + static_cast<uint64_t>(in_each * unknown);
  }

  void abandon() override { listing_->abandon(); }

 private:
  std::optional<Input> next_entry() {
    if (next_found_ < spec_.found.size()) return spec_.found[next_found_++];
    while (!roots_.empty() || open_next_root()) {
      listing_->stop_if_unwanted();
      // Starts the archives that follow, so that several are read at once.
      while (roots_.back().is_archive && roots_.size() < archives_at_once_ && open_next_root()) {
      }
      if (roots_.front().lister) {
        if (auto input = roots_.front().lister->next()) {
          ++given_by_roots_;
          return input;
        }
      }
      auto entry = std::move(roots_.front().entry);
      roots_.pop_front();
      ++roots_finished_;
      if (!entry) continue;
      ++given_by_roots_;
      return entry;
    }
    return std::nullopt;
  }

  bool open_next_root() {
    if (next_path_ < spec_.paths.size()) {
      roots_.push_back(open(spec_.paths[next_path_++], false));
      return true;
    }
    auto path = list_ ? list_->next() : std::nullopt;
    if (path) roots_.push_back(open(std::move(*path), true));
    return path.has_value();
  }

  Root open(std::string path, bool listed) {
    if (is_among(path, spec_.own_files)) return {};
    struct stat status {};
    // A list may have millions of lines, so those that look like images are first touched by the workers.
    const bool plain_image = listed && listing_->has_image_name(path);
    const bool known = (!plain_image || spec_.shard.count > 1) && ::stat(path.c_str(), &status) == 0;
    const bool hidden = listed && is_hidden(base_name(path));
    if (known && !plain_image && !hidden && S_ISREG(status.st_mode) && looks_like_archive(path)) {
      return open_archive(std::move(path));
    }
    if (listed && listed_folders_.covers(path)) return {};
    if (listed) listed_folders_.note_path(path);
    if (known && !plain_image && !hidden && S_ISDIR(status.st_mode)) {
      if (listed) listed_folders_.note_folder(path);
      return {.lister = walk_folder(std::move(path), spec_)};
    }
    // Any folder in the path may be the mount point. The size spreads files that all have one name.
    if (!takes(spec_.shard, base_name(path), S_ISREG(status.st_mode) ? status.st_size : 0)) return {};
    return {Input{.path = std::move(path), .kind = hidden ? Input::Kind::skipped : Input::Kind::file}};
  }

  Root open_archive(std::string path) const {
    const bool whole = spec_.paths.size() >= kPathsForWholeArchives * spec_.shard.count;
    if (whole && !takes(spec_.shard, base_name(path))) return {};
    return {.lister = list_archive(std::move(path), whole ? Shard{} : spec_.shard, listing_),
            .is_archive = true};
  }

  const InputSpec spec_;
  const std::shared_ptr<Listing> listing_;
  const size_t archives_at_once_ = std::clamp(usable_cores(), 2U, 8U);
  size_t next_found_ = 0;
  size_t next_path_ = 0;
  uint64_t roots_finished_ = 0;
  uint64_t given_by_roots_ = 0;
  std::optional<FileList> list_;
  ListedFolders listed_folders_;
  BusyFolders busy_folders_;
  std::deque<Root> roots_;
};

}  // namespace

std::unique_ptr<Lister> list_inputs(const InputSpec& spec, const Limits& limits,
                                    const std::atomic<bool>* cancel) {
  if (spec.shard.index >= spec.shard.count) throw UsageError("a shard I/N needs I from 0 to N - 1");
  return std::make_unique<DatasetLister>(spec, limits, cancel);
}

}  // namespace histo
