#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "store/store.hpp"

namespace histo {

// Copies the parts' files into an empty store, in the order of their paths. A file that is in several parts
// is taken from the one that saw its latest version. Returns how many repeats were left out. Throws Error if
// two parts hold one shard under different paths.
uint64_t merge_stores(std::span<const std::shared_ptr<Store>> parts, Store& into,
                      const std::atomic<bool>* cancel);

}  // namespace histo
