#include "dataset/paths/roots.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.hpp"
#include "dataset/archive/entries.hpp"
#include "dataset/chain.hpp"
#include "dataset/containers.hpp"
#include "dataset/folder_walk.hpp"
#include "dataset/foreign/listers.hpp"
#include "dataset/names.hpp"
#include "dataset/paths/busy_folders.hpp"
#include "dataset/paths/file_list.hpp"
#include "dataset/paths/listed_folders.hpp"
#include "dataset/paths/named.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

// With this many named paths for each shard, archives are shared out whole, and no shard opens another's.
constexpr size_t kPathsForWholeArchives = 16;
// Looking one up takes a round trip.
constexpr size_t kUrlsAtOnce = 64;

class Roots : public Chain {
 public:
  Roots(const InputSpec& spec, std::shared_ptr<Listing> listing)
      : listing_(std::move(listing)),
        found_(spec.found),
        paths_(expanded_paths(spec.paths)),
        feed_(spec.feed),
        shard_(spec.shard) {
    require_existing(paths_);
    if (std::ranges::count_if(paths_, is_stdin) + (spec.files_from == "-" ? 1 : 0) > 1) {
      throw UsageError("stdin can be read only once");
    }
    if (!spec.files_from && !spec.choice.root.empty()) {
      throw UsageError("--root is for the lines of --files-from, and there is no list");
    }
    if (!spec.choice.root.empty()) require_existing({spec.choice.root});
    if (spec.files_from) list_.emplace(*spec.files_from, *listing_);
  }
  ~Roots() override { listing_->abandon(); }

  std::optional<Input> next() override {
    listing_->stop_if_unwanted();
    std::optional<Input> input = Chain::next();
    if (input && input->kind == Input::Kind::file && !input->companions && !input->is_container()) {
      busy_folders_.find_companions_of(*input, list_ ? list_->arrivals() : 0);
    }
    return input;
  }

  void abandon() override { listing_->abandon(); }

 private:
  std::optional<Piece> next_piece() override {
    listing_->stop_if_unwanted();
    if (next_found_ < found_.size()) return Piece{std::move(found_[next_found_++])};
    if (feed_) return Piece{.lister = foreign::list_feed(std::exchange(feed_, nullptr), shard_, listing_)};
    if (next_path_ < paths_.size()) return open({.path = std::move(paths_[next_path_++])}, false);
    auto line = list_ ? list_->next() : std::nullopt;
    return line ? std::optional(open(std::move(*line), true)) : std::nullopt;
  }

  uint64_t pieces_to_come() const override {
    return found_.size() - next_found_ + paths_.size() - next_path_ + (list_ ? list_->lines_to_come() : 0);
  }

  Piece open(Input root, bool listed) {
    const std::string& path = root.path;
    if (is_among(path, listing_->own_files())) return {};
    if (!listed && is_stdin(path)) return {{{.path = path, .role = Input::Role::stream, .share = shard_}}};
    const bool is_excluded = listing_->filter().excludes(path, listed ? root.root_length : std::string::npos);
    if (is_url(path)) {
      if (is_excluded) return open_file({.path = shown_path(path), .kind = Input::Kind::skipped}, 0);
      const foreign::Url url{path, shard_, shares_containers_whole(), listed};
      return {.lister = foreign::list_url(url, listing_), .at_once = kUrlsAtOnce};
    }
    struct stat status {};
    // A list may have millions of lines, so those that look like images are first touched by the workers.
    const bool plain_image = listed && listing_->has_image_name(path);
    const bool known = (!plain_image || shard_.count > 1) && ::stat(path.c_str(), &status) == 0;
    const bool passed_over = is_excluded || (listed && is_hidden(base_name(path)));
    const bool may_hold_images = known && !plain_image && !passed_over;
    const bool is_covered = listed && listed_folders_.folder_of(path);
    if (may_hold_images && S_ISREG(status.st_mode) && !ends_with_any(path, {".nii.gz"}) &&
        looks_like_container(path)) {
      // `find` names it after its folder, whose walk may have opened it.
      return is_covered && is_opened_by_its_folder(path) ? Piece{} : open_container(std::move(root));
    }
    if (is_covered) return {};
    if (listed) listed_folders_.note_path(path);
    if (may_hold_images && S_ISDIR(status.st_mode)) {
      if (listed) listed_folders_.note_folder(path);
      return {.lister = walk_folder(std::move(root.path), shard_, listing_)};
    }
    if (passed_over) root.kind = Input::Kind::skipped;
    return open_file(std::move(root), S_ISREG(status.st_mode) ? status.st_size : 0);
  }

  // Any folder in the path may be the mount point. The size spreads files that all have one name.
  Piece open_file(Input file, uint64_t size) const {
    return takes(shard_, base_name(file.path), size) ? Piece{std::move(file)} : Piece{};
  }

  Piece open_container(Input container) const {
    return mark_named_container(container, shard_, shares_containers_whole()) ? Piece{std::move(container)}
                                                                              : Piece{};
  }

  bool is_opened_by_its_folder(const std::string& path) {
    const std::string folder(listed_folders_.folder_of(path).value_or(""));
    const std::string_view below = std::string_view(path).substr(folder.size() + 1);
    if (!has_container_name(path) || !hidden_prefix(below).empty()) return false;
    auto [opens, is_new] = opens_containers_.try_emplace(folder, listing_->choice().nested);
    if (is_new && !opens->second)
      opens->second = !holds_an_image(*walk_folder(folder + '/', {}, listing_), *listing_);
    return opens->second;
  }

  bool shares_containers_whole() const { return paths_.size() >= kPathsForWholeArchives * shard_.count; }

  const std::shared_ptr<Listing> listing_;
  std::vector<Input> found_;
  std::vector<std::string> paths_;
  std::shared_ptr<foreign::Items> feed_;
  const Shard shard_;
  size_t next_found_ = 0;
  size_t next_path_ = 0;
  std::optional<FileList> list_;
  ListedFolders listed_folders_;
  std::map<std::string, bool> opens_containers_;  // of listed folders
  BusyFolders busy_folders_;
};

}  // namespace

std::unique_ptr<Lister> list_roots(const InputSpec& spec, std::shared_ptr<Listing> listing) {
  if (spec.shard.index >= spec.shard.count) throw UsageError("a shard I/N needs I from 0 to N - 1");
  return std::make_unique<Roots>(spec, std::move(listing));
}

}  // namespace histo
