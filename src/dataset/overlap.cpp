#include "dataset/overlap.hpp"

#include <filesystem>
#include <map>

#include "dataset/names.hpp"

namespace histo {

std::optional<std::string> overlap_among(std::span<const std::string> paths) {
  namespace fs = std::filesystem;
  if (paths.size() < 2) return std::nullopt;
  const auto sentence = [](const std::string& inner, const std::string& outer) {
    return inner + " is also reached through " + outer + ", so its files are counted twice";
  };
  std::map<std::string, fs::path> real_folders;  // a shell's pattern gives thousands of files in a few
  std::map<fs::path, const std::string*> named;
  for (const std::string& path : paths) {
    // A link to a file is a file in its own right.
    std::error_code error;
    const std::string_view name = fs::is_directory(path, error) ? "" : base_name(path);
    const auto [folder, is_new] = real_folders.try_emplace(path.substr(0, path.size() - name.size()));
    if (is_new) folder->second = fs::canonical(folder->first.empty() ? "." : folder->first, error);
    const auto [place, is_first] =
        named.try_emplace(name.empty() ? folder->second : folder->second / name, &path);
    if (!is_first) return sentence(path, *place->second);
  }
  for (const auto& [place, path] : named) {
    // The walk of a folder passes over archives and what is hidden.
    if (has_archive_extension(*path)) continue;
    for (fs::path at = place; at.has_relative_path() && !is_hidden(at.filename().native());) {
      at = at.parent_path();
      if (const auto outer = named.find(at); outer != named.end()) return sentence(*path, *outer->second);
    }
  }
  return std::nullopt;
}

}  // namespace histo
