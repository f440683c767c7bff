#pragma once

#include <initializer_list>
#include <string_view>

#include "dataset/lister.hpp"

namespace histo {

std::string_view base_name(std::string_view path);
// In either case of letter.
bool ends_with_any(std::string_view path, std::initializer_list<std::string_view> endings);
// For one part of a path.
bool is_hidden(std::string_view name);
bool has_archive_extension(std::string_view path);
bool has_container_name(std::string_view path);

// Whether `path` is one of `files`, which need not exist.
bool is_among(const std::string& path, const std::vector<std::string>& files);

// Whether the entry known by `key` and `salt` belongs to the shard. Neither may depend on where the dataset
// is mounted. Saved shards rely on the answers, so they must never change.
bool takes(Shard shard, std::string_view key, uint64_t salt = 0);

}  // namespace histo
