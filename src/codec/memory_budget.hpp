#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>

namespace histo {

// Shares a fixed amount of memory among the images that cannot be streamed.
class MemoryBudget {
 public:
  // Waits until the bytes are free. A thread holds one lease at a time, so no two wait for each other.
  class Lease {
   public:
    // Throws Cancelled if the flag becomes true meanwhile.
    Lease(MemoryBudget& budget, uint64_t bytes, const std::atomic<bool>* cancel = nullptr);
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

   private:
    MemoryBudget& budget_;
    uint64_t bytes_;
  };

  explicit MemoryBudget(uint64_t bytes) : total_(bytes), free_(bytes) {}

 private:
  const uint64_t total_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t free_;
  // Leases are granted in turn, so that a stream of small images cannot starve a large one.
  std::list<uint64_t> waiting_;
};

}  // namespace histo
