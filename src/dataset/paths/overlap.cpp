#include "dataset/paths/overlap.hpp"

#include <filesystem>
#include <map>

#include "dataset/names.hpp"
#include "dataset/paths/named.hpp"

namespace histo {

std::optional<std::string> overlap_among(std::span<const std::string> paths, bool is_nested) {
  namespace fs = std::filesystem;
  if (paths.size() < 2) return std::nullopt;
  const auto sentence = [](const std::string& inner, const std::string& outer) {
    return shown_path(inner) + " is also reached through " + shown_path(outer) +
           ", so its files are counted twice";
  };
  std::map<std::string, fs::path> real_folders;  // a shell's pattern gives thousands of files in a few
  std::map<fs::path, const std::string*> named;
  for (const std::string& path : paths) {
    if (is_url(path)) {
      if (!named.try_emplace(path, &path).second) return sentence(path, path);
      continue;
    }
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
    // The walk of a folder passes over containers and what is hidden.
    if (!is_nested && has_container_name(*path)) continue;
    for (fs::path at = place; at.has_relative_path() && !is_hidden(at.filename().native());) {
      at = at.parent_path();
      if (const auto outer = named.find(at); outer != named.end()) return sentence(*path, *outer->second);
    }
  }
  return std::nullopt;
}

}  // namespace histo
