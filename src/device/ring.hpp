#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/run_options.hpp"
#include "core/totals.hpp"
#include "device/batch.hpp"

namespace histo {

// The modes are three settings of one ring.
struct RingSettings {
  size_t slot_bytes = 0;
  size_t outside_bytes = 0;  // in one batch of pixels that are pinned already
  size_t slots = 0;          // more are made only while every one is being filled
  unsigned streams = 1;
  bool batch_per_image = false;  // and each image's counts come back
  bool wait_for_each_batch = false;

  // For one of `rings` rings that `threads` threads feed.
  static RingSettings of(const RunOptions& options, unsigned threads, size_t rings = 1);
};

// The staging slots of one device, and its pools. Thread-safe.
class Ring {
 public:
  class Flight;
  // A batch that has been submitted.
  using Ticket = std::shared_ptr<Flight>;

  // A slot, owned while it is being filled.
  class Lease {
   public:
    Batch& batch() { return batch_; }

   private:
    friend class Ring;
    struct Return {
      Ring* ring;
      void operator()(Slot* slot) const { ring->give_back(slot); }
    };

    Lease(Ring& ring, Slot& slot)
        : slot_(&slot, {&ring}), batch_(slot.memory(), ring.device_->work_bytes()) {}

    std::unique_ptr<Slot, Return> slot_;
    Batch batch_;
  };

  Ring(std::unique_ptr<Device> device, const RingSettings& settings, Timeline* timeline);
  ~Ring();

  const Device& device() const { return *device_; }
  const RingSettings& settings() const { return settings_; }
  bool was_used() const { return was_used_; }
  size_t batches_in_flight() const;

  // May wait for the device, but never for a thread that holds a lease.
  Lease acquire();
  Ticket submit(Lease lease);
  // Whether await() would not have to wait for the device.
  static bool is_done(const Ticket& ticket);
  // Returns when the batch's receipts are filled in.
  static void await(const Ticket& ticket);

  // Gives nothing when the device has no room for another pool.
  std::optional<uint64_t> pool_for(const PoolKey& key);
  // Moves the pools' counts to `totals`. Every ticket has been awaited.
  void drain(const CountOptions& options, Totals& totals);

 private:
  void give_back(Slot* slot);
  void finish(Flight& flight);

  const std::unique_ptr<Device> device_;
  const RingSettings settings_;
  Timeline* const timeline_;
  std::atomic<bool> was_used_ = false;
  std::mutex one_batch_at_a_time_;

  mutable std::mutex mutex_;     // for all below
  std::list<Ticket> in_flight_;  // oldest first; outlives the slots, which wait for the device
  std::vector<std::unique_ptr<Slot>> slots_;
  size_t slots_begun_ = 0;
  std::vector<Slot*> free_;
  std::map<PoolKey, std::optional<uint64_t>> pools_;
};

}  // namespace histo
