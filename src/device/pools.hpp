#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "count/pooling.hpp"
#include "device/slots.hpp"
#include "device/table_shape.hpp"

namespace histo {

// Which key each of a device's pools has. Thread-safe.
class Pools {
 public:
  struct Table {
    PoolKey key;
    TableShape shape;
    uint64_t first;      // counter
    uint64_t holds = 0;  // so far

    uint64_t end() const { return first + shape.counters(); }
    uint64_t offset() const { return first * sizeof(uint64_t); }
  };
  // A pool keeps its place for as long as a copy of this lives.
  using Hold = std::shared_ptr<const Table>;

  // The pools come back through the slots.
  Pools(Device& device, Slots& slots) : device_(device), slots_(slots) {}

  // Null when the device has no room for another pool.
  Hold hold(const PoolKey& key, uint32_t range_slots);
  // Where room is short, reads a subset's pool that seems finished, and frees its place.
  void make_room(const CountOptions& options, const PoolReader& read);
  // Empties the pools, and reads those that have counts. No batch is in flight.
  void drain(const CountOptions& options, const PoolReader& read);

 private:
  using Tables = std::vector<std::shared_ptr<Table>>;

  // They rise by their places, and no other pool lies between two of them.
  void take(const Tables& tables, const CountOptions& options, const PoolReader& read);

  Device& device_;
  Slots& slots_;

  std::mutex mutex_;
  std::map<PoolKey, std::shared_ptr<Table>> tables_;
  std::vector<const Table*> deep_subsets_;         // oldest first
  std::multimap<uint64_t, uint64_t> free_places_;  // by their counters
  uint64_t end_ = 0;                               // of all places
  uint64_t subset_counters_ = 0;                   // in use
  uint64_t subset_places_ = 0;                     // their counters, with the free ones
};

}  // namespace histo
