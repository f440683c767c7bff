#include "dataset/lister.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <thread>

#include "core/error.hpp"
#include "dataset/archive/archive.hpp"
#include "dataset/archive/lister.hpp"
#include "dataset/busy_folders.hpp"
#include "dataset/file_list.hpp"
#include "dataset/folder_walk.hpp"
#include "dataset/names.hpp"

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
      : spec_(spec), limits_(limits) {
    for (const std::string& path : spec.paths) {
      struct stat status {};
      if (::stat(path.c_str(), &status) != 0) throw Error(path + ": " + system_reason());
    }
    if (spec.files_from) list_.emplace(*spec.files_from, cancel);
  }

  std::optional<Input> next() override {
    std::optional<Input> input = next_entry();
    if (input && input->kind == Input::Kind::file && !input->companions) {
      busy_folders_.find_companions_of(*input, list_ ? list_->arrivals() : 0);
    }
    return input;
  }

 private:
  std::optional<Input> next_entry() {
    if (next_found_ < spec_.found.size()) return spec_.found[next_found_++];
    while (!roots_.empty() || open_next_root()) {
      // Starts the archives that follow, so that several are read at once.
      while (roots_.back().is_archive && roots_.size() < archives_at_once_ && open_next_root()) {
      }
      if (roots_.front().lister) {
        if (auto input = roots_.front().lister->next()) return input;
      }
      auto entry = std::move(roots_.front().entry);
      roots_.pop_front();
      if (entry) return entry;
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
    const bool plain_image = listed && has_image_extension(path);
    const bool known = (!plain_image || spec_.shard.count > 1) && ::stat(path.c_str(), &status) == 0;
    const bool hidden = listed && is_hidden(base_name(path));
    if (known && !plain_image && !hidden && S_ISREG(status.st_mode) && looks_like_archive(path)) {
      return open_archive(std::move(path));
    }
    if (listed && lies_in_listed_folder(path)) return {};
    if (listed) note_parents_of(path);
    if (known && !plain_image && !hidden && S_ISDIR(status.st_mode)) {
      if (listed) note_listed_folder(path);
      return {.lister = walk_folder(std::move(path), spec_)};
    }
    // Any folder in the path may be the mount point. The size spreads files that all have one name.
    if (!takes(spec_.shard, base_name(path), S_ISREG(status.st_mode) ? status.st_size : 0)) return {};
    return {Input{.path = std::move(path), .kind = hidden ? Input::Kind::skipped : Input::Kind::file}};
  }

  Root open_archive(std::string path) const {
    const bool whole = spec_.paths.size() >= kPathsForWholeArchives * spec_.shard.count;
    if (whole && !takes(spec_.shard, base_name(path))) return {};
    return {.lister = list_archive(std::move(path), whole ? Shard{} : spec_.shard, limits_),
            .is_archive = true};
  }

  // `find` prints a folder and then all that is in it, which must not be counted twice.
  bool lies_in_listed_folder(std::string_view path) const {
    if (listed_folders_.empty()) return false;
    for (size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
      if (listed_folders_.contains(path.substr(0, end))) return true;
    }
    return false;
  }

  void note_parents_of(std::string_view path) {
    path = path.substr(0, path.find_last_not_of('/') + 1);
    for (size_t end = path.rfind('/'); end != std::string_view::npos; end = path.rfind('/')) {
      path = path.substr(0, end);
      if (listed_parents_.contains(path)) return;
      listed_parents_.emplace(path);
    }
  }

  // Whether its other files are meant too cannot be told, and those that were listed are counted already.
  void note_listed_folder(const std::string& path) {
    std::string folder = path.substr(0, path.find_last_not_of('/') + 1);
    if (listed_parents_.contains(folder)) {
      throw Error(
          "the file list names the folder " + path +
          " after paths inside it, which would be counted twice: list only files, as `find -type f` does");
    }
    listed_folders_.insert(std::move(folder));
  }

  const InputSpec spec_;
  const Limits limits_;
  const size_t archives_at_once_ = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
  size_t next_found_ = 0;
  size_t next_path_ = 0;
  std::optional<FileList> list_;
  std::set<std::string, std::less<>> listed_folders_;
  std::set<std::string, std::less<>> listed_parents_;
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
