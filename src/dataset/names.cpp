#include "dataset/names.hpp"

#include <strings.h>

#include <algorithm>
#include <filesystem>

namespace histo {
namespace {

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1) + '.'; }

}  // namespace

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool ends_with_any(std::string_view path, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [path](std::string_view ending) {
    return path.size() >= ending.size() &&
           ::strncasecmp(path.data() + path.size() - ending.size(), ending.data(), ending.size()) == 0;
  });
}

bool is_hidden(std::string_view name) {
  return (name.starts_with('.') && name != "." && name != "..") || name == "__MACOSX";
}

bool has_archive_extension(std::string_view path) {
  return ends_with_any(path, {".tar", ".zip", ".npz", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2",
                              ".tar.xz", ".tar.zst", ".tar.lz4"});
}

bool has_container_name(std::string_view path) {
  return has_archive_extension(path) || ends_with_any(path, {".npy", ".parquet"});
}

bool is_among(const std::string& path, const std::vector<std::string>& files) {
  return std::ranges::any_of(files, [&](const std::string& file) {
    if (base_name(file) != base_name(path)) return false;
    std::error_code error;
    return std::filesystem::equivalent(folder_of(file), folder_of(path), error);
  });
}

bool takes(Shard shard, std::string_view key, uint64_t salt) {
  if (shard.count == 1) return true;
  // FNV-1a, then a multiplication whose high half depends on every bit.
  uint64_t hash = 0xcbf29ce484222325 ^ salt;
  for (const char c : key) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
  return (hash >> 32) % shard.count == shard.index;
}

}  // namespace histo
