#include "device/pools.hpp"

#include <algorithm>

namespace histo {
namespace {

// Subsets may be as many as images, and all their counters come back. Beyond this share of the pools, each
// image's own counts do.
constexpr uint64_t kShareOfSubsets = 2;
// Reading a pool takes as long as unpacking several images' own counts, so it must have served this many
// jobs.
constexpr uint64_t kHoldsWorthARead = 8;

void read_tables(PoolKey key, const TableShape& shape, ImageCounts all, const CountOptions& options,
                 const PoolReader& read) {
  for (uint32_t number = 0; number < shape.tables; ++number) {
    const auto first = std::make_move_iterator(all.begin() + ptrdiff_t{number} * key.format.channels);
    ImageCounts bins(first, first + key.format.channels);
    if (std::ranges::all_of(bins, [](const ChannelCounts& it) { return it.histogram.empty(); })) continue;
    if (shape.tables > 1) key.selection = {Selection::Kind::one_class, number};
    read(key, key.counts(std::move(bins), options));
  }
}

}  // namespace

Pools::Hold Pools::hold(const PoolKey& key, uint32_t range_slots) {
  const std::lock_guard lock(mutex_);
  if (const auto known = tables_.find(key); known != tables_.end()) {
    ++known->second->holds;
    return known->second;
  }
  const TableShape shape{key.format, range_slots, key.selection.tables()};
  const uint64_t counters = shape.counters();
  uint64_t first = end_;
  if (const auto free = free_places_.find(counters); key.subset && free != free_places_.end()) {
    first = free_places_.extract(free).mapped();
  } else {
    const uint64_t for_subsets = subset_places_ + (key.subset ? counters : 0);
    if (end_ + counters > device_.pool_counters() || for_subsets > device_.pool_counters() / kShareOfSubsets)
      return nullptr;
    subset_places_ = for_subsets;
    end_ += counters;
  }
  const auto table = tables_[key] = std::make_shared<Table>(Table{key, shape, first, 1});
  if (key.subset) subset_counters_ += counters;
  if (key.subset && !shape.is_shallow()) deep_subsets_.push_back(table.get());
  return table;
}

void Pools::make_room(const CountOptions& options, const PoolReader& read) {
  std::unique_lock lock(mutex_);
  // Early, since each pool that is left to the end is read while the other threads are idle.
  if (subset_counters_ < device_.pool_counters() / kShareOfSubsets / 4) return;
  const auto finished = std::ranges::find_if(deep_subsets_, [this](const Table* table) {
    return table->holds >= kHoldsWorthARead && tables_.at(table->key).use_count() == 1;
  });
  if (finished == deep_subsets_.end()) return;
  const std::shared_ptr<Table> table = std::move(tables_.extract((*finished)->key).mapped());
  deep_subsets_.erase(finished);
  subset_counters_ -= table->shape.counters();
  lock.unlock();
  take({table}, options, read);
  lock.lock();
  free_places_.emplace(table->shape.counters(), table->first);
}

void Pools::drain(const CountOptions& options, const PoolReader& read) {
  const std::lock_guard lock(mutex_);
  Tables tables;
  for (const auto& [key, table] : tables_) tables.push_back(table);
  std::ranges::sort(tables, {}, &Table::first);
  if (!tables.empty()) take(tables, options, read);
}

void Pools::take(const Tables& tables, const CountOptions& options, const PoolReader& read) {
  // Pinned memory, since any other copy holds up all threads' calls.
  const Slots::Loan slot = slots_.borrow();
  const std::span room(reinterpret_cast<uint64_t*>(slot->memory().data()),
                       slot->memory().size() / sizeof(uint64_t));
  uint64_t start = 0;
  std::span<uint64_t> fetched;  // from `start` on, so that small pools come back together
  for (const std::shared_ptr<Table>& table : tables) {
    ImageCounts counts(size_t{table->shape.format.channels} * table->shape.tables);
    for (uint64_t at = table->first; at < table->end();) {
      if (at >= start + fetched.size()) {
        start = at;
        fetched = room.first(std::min<uint64_t>(room.size(), tables.back()->end() - start));
        device_.take_pools(start, fetched);
      }
      const uint64_t end = std::min<uint64_t>(table->end(), start + fetched.size());
      table->shape.append(counts, at - table->first, fetched.subspan(at - start, end - at));
      at = end;
    }
    read_tables(table->key, table->shape, std::move(counts), options, read);
  }
}

}  // namespace histo
