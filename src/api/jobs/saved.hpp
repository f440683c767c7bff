#pragma once

// Jobs on stores alone. They throw Error, and Cancelled soon after `cancel`, if there is one, becomes true.

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "api/jobs/views.hpp"

namespace histo {

class Store;

// The result of the run that made the store.
Summary show(const std::string& store, const Views& views, const std::atomic<bool>* cancel = nullptr);

// Writes one store with all the files of the parts, each once, and shows it. `output` may be one of them.
Summary merge(std::span<const std::string> parts, const std::string& output, const Views& views,
              const std::atomic<bool>* cancel = nullptr);

// Adds to `notes` if the store holds only part of its dataset.
std::unique_ptr<Store> open_saved(const std::string& path, std::vector<std::string>& notes);
void note_if_shard(const Store& store, std::vector<std::string>& notes);

}  // namespace histo
