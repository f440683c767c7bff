#include "dataset/paths/listed_folders.hpp"

#include "core/error.hpp"

namespace histo {
namespace {

std::string_view without_last_slashes(std::string_view path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

}  // namespace

std::optional<std::string_view> ListedFolders::folder_of(std::string_view path) const {
  if (folders_.empty()) return std::nullopt;
  for (size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
    if (folders_.contains(path.substr(0, end))) return path.substr(0, end);
  }
  return std::nullopt;
}

void ListedFolders::note_path(std::string_view path) {
  const std::string_view parent = path.substr(0, without_last_slashes(path).rfind('/') + 1);
  if (!has_path_below(parent)) parents_.emplace(parent);
}

void ListedFolders::note_folder(const std::string& path) {
  std::string folder(without_last_slashes(path));
  if (has_path_below(folder + '/')) {
    throw Error(
        "the file list names the folder " + path +
        " after paths inside it, which would be counted twice: list only files, as `find -type f` does");
  }
  folders_.insert(std::move(folder));
}

bool ListedFolders::has_path_below(std::string_view prefix) const {
  const auto next = parents_.lower_bound(prefix);
  return next != parents_.end() && next->starts_with(prefix);
}

}  // namespace histo
