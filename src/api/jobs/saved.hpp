#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "api/jobs/views.hpp"

namespace histo {

class Store;

// The result of the run that made the store. Throws Error, and Cancelled soon after `cancel`, if there is
// one, becomes true.
Summary show(const std::string& store, const Views& views, const std::atomic<bool>* cancel = nullptr);

// These add to `notes` if the store holds only part of its dataset.
std::unique_ptr<Store> open_saved(const std::string& path, std::vector<std::string>& notes);
void note_if_unfinished(const Store& store, std::vector<std::string>& notes);
void note_if_shard(const Store& store, std::vector<std::string>& notes);
void note_missing_shards(std::span<const std::shared_ptr<Store>> parts, std::vector<std::string>& notes);
// Of what merge_stores() gives.
void note_repeats(uint64_t repeats, std::vector<std::string>& notes);

}  // namespace histo
