#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace histo {

// `find` prints a folder and then all that is in it, which must not be counted twice.
class ListedFolders {
 public:
  // The listed folder that the path lies in, if any.
  std::optional<std::string_view> folder_of(std::string_view path) const;
  void note_path(std::string_view path);
  // Throws Error if paths inside it came first: whether its other files are meant too cannot be told, and
  // those that were listed are counted already.
  void note_folder(const std::string& path);

 private:
  bool has_path_below(std::string_view prefix) const;

  std::set<std::string, std::less<>> folders_;
  // Only the nearest folder of each path, with its slash. Those above it are its prefixes.
  std::set<std::string, std::less<>> parents_;
};

}  // namespace histo
