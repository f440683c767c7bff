#include "dataset/folder_walk.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "dataset/companions.hpp"
#include "dataset/containers.hpp"
#include "dataset/names.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

// Numbers of files.
struct Extent {
  uint64_t met = 0;
  uint64_t to_come = 0;
};

// A folder's sorted names, packed into one buffer because there may be millions.
class Folder {
 public:
  struct Entry {
    const char* name;
    unsigned char type;  // a d_type
  };

  // `prefix` ends in a slash. Throws FileError.
  explicit Folder(std::string prefix) : prefix_(std::move(prefix)), stream_(::opendir(prefix_.c_str())) {
    if (!stream_ || ::fstat(::dirfd(stream_.get()), &status_) != 0) fail();
  }

  void read_names() {
    for (errno = 0; const dirent* entry = ::readdir(stream_.get()); errno = 0) {
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      names_.push_back(static_cast<char>(entry->d_type));
      starts_.push_back(names_.size());
      names_.append(name).push_back('\0');
      sidecars_.note(name);
      if (entry->d_type == DT_DIR) ++subfolders_;
    }
    if (errno != 0) fail();
    std::ranges::sort(starts_,
                      [this](size_t a, size_t b) { return std::strcmp(&names_[a], &names_[b]) < 0; });
  }

  std::optional<Entry> next() {
    if (next_ == starts_.size()) return std::nullopt;
    const size_t start = starts_[next_++];
    if (names_[start - 1] == DT_DIR) ++subfolders_met_;
    return Entry{&names_[start], static_cast<unsigned char>(names_[start - 1])};
  }

  // Takes the subfolders to come for as large as those so far. `below` is the open one's, if any.
  Extent extent(Extent below) const {
    const uint64_t subfolders_left = subfolders_ - subfolders_met_;
    const uint64_t in_each =
        (finished_below_ + below.met + below.to_come) / std::max<uint64_t>(subfolders_met_, 1);
    return {next_ - subfolders_met_ + finished_below_ + below.met,
            starts_.size() - next_ - subfolders_left + subfolders_left * in_each + below.to_come};
  }
  void add_finished(const Folder& subfolder) { finished_below_ += subfolder.extent({}).met; }

  // A broken link passes as a file, so that opening it gives the reason. Sets `stamp` if that comes for free.
  unsigned char type_behind_links(const Entry& entry, std::optional<FileStamp>& stamp) const {
    if (entry.type != DT_LNK && entry.type != DT_UNKNOWN) return entry.type;
    struct stat status {};
    if (::fstatat(::dirfd(stream_.get()), entry.name, &status, 0) != 0) return DT_REG;
    if (S_ISREG(status.st_mode)) stamp = stamp_from(status);
    return IFTODT(status.st_mode);
  }

  bool is_same_as(const Folder& other) const {
    return status_.st_dev == other.status_.st_dev && status_.st_ino == other.status_.st_ino;
  }
  const std::string& prefix() const { return prefix_; }
  const FolderSidecars& sidecars() const { return sidecars_; }

 private:
  struct Close {
    void operator()(DIR* stream) const { ::closedir(stream); }
  };

  [[noreturn]] static void fail() { throw FileError("the folder cannot be read: " + system_reason()); }

  std::string prefix_;
  std::unique_ptr<DIR, Close> stream_;
  struct stat status_ {};
  std::string names_;  // for each entry: its type, its name, a zero
  std::vector<size_t> starts_;
  size_t next_ = 0;
  uint64_t subfolders_ = 0;
  uint64_t subfolders_met_ = 0;
  uint64_t finished_below_ = 0;
  FolderSidecars sidecars_;
};

class FolderWalk : public Lister {
 public:
  FolderWalk(std::string root, Shard shard, const Listing& listing) : shard_(shard), listing_(listing) {
    while (root.ends_with('/')) root.pop_back();
    root_length_ = static_cast<uint32_t>(root.size() + 1);
    unreadable_root_ = enter({.path = std::move(root)});
    if (shard.index != 0) unreadable_root_.reset();
  }

  std::optional<Input> next() override {
    if (unreadable_root_) return std::exchange(unreadable_root_, std::nullopt);
    while (!open_.empty()) {
      const auto entry = open_.back().next();
      if (!entry) {
        if (open_.size() > 1) open_[open_.size() - 2].add_finished(open_.back());
        open_.pop_back();
      } else if (auto input = visit(*entry);
                 input && takes(shard_, std::string_view(input->path).substr(root_length_))) {
        return input;
      }
    }
    return std::nullopt;
  }

  uint64_t entries_to_come() const override {
    Extent extent;
    for (auto folder = open_.rbegin(); folder != open_.rend(); ++folder) extent = folder->extent(extent);
    return extent.to_come / shard_.count;
  }

 private:
  std::optional<Input> visit(const Folder::Entry& entry) {
    Input input{open_.back().prefix() + entry.name, root_length_, Input::Kind::skipped};
    if (is_among(input.path, listing_.own_files())) return std::nullopt;
    if (is_hidden(entry.name) || listing_.filter().excludes(input.path)) return input;
    const unsigned char type = open_.back().type_behind_links(entry, input.stamp);
    if (type == DT_DIR) return enter(std::move(input));
    if (type != DT_REG) return input;
    input.kind = Input::Kind::file;
    input.companions = open_.back().sidecars().companions_of(input.path);
    return input;
  }

  // Gives the folder back as an entry if it cannot be entered.
  std::optional<Input> enter(Input input) {
    try {
      Folder folder(input.path + '/');
      if (std::ranges::any_of(open_, [&](const Folder& outer) { return outer.is_same_as(folder); })) {
        return input;
      }
      folder.read_names();
      open_.push_back(std::move(folder));
      return std::nullopt;
    } catch (const FileError& error) {
      input.kind = Input::Kind::failed;
      input.role = Input::Role::holder;
      input.reason = error.what();
      return input;
    }
  }

  const Shard shard_;
  const Listing& listing_;
  uint32_t root_length_ = 0;
  std::vector<Folder> open_;
  std::optional<Input> unreadable_root_;
};

}  // namespace

std::unique_ptr<Lister> walk_folder(std::string path, Shard shard, std::shared_ptr<const Listing> listing) {
  const auto walk = [root = std::move(path), &of = *listing](Shard share) {
    return std::make_unique<FolderWalk>(root, share, of);
  };
  return with_containers_marked(walk, shard, std::move(listing));
}

}  // namespace histo
