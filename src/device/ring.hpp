#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "core/run_options.hpp"
#include "device/parcel.hpp"
#include "device/pools.hpp"

namespace histo {

// The modes are three settings of one ring.
struct RingSettings {
  size_t slot_bytes = 0;
  size_t outside_bytes = 0;  // in one parcel of pixels that are pinned already
  size_t slots = 0;
  unsigned streams = 1;
  bool batch_per_image = false;  // and each image's counts come back
  bool wait_for_each_batch = false;
  bool batch_per_parcel = false;  // the user has chosen the size of a batch

  // For one of `rings` rings that `threads` threads feed.
  static RingSettings of(const RunOptions& options, unsigned threads, size_t rings = 1);
};

// The way to one device: threads fill its slots with parcels, which gather into batches on its streams. It
// keeps the device's pools too. Thread-safe.
class Ring {
 public:
  class Delivery;
  // A parcel that has been submitted.
  using Ticket = std::shared_ptr<Delivery>;

  // A slot, owned while it is being filled.
  struct Lease {
    Slots::Loan slot;
    Parcel parcel;
    std::vector<Pools::Hold> pools;  // that it counts into
  };

  Ring(std::unique_ptr<Device> device, const RingSettings& settings, Timeline* timeline);
  ~Ring();

  const Device& device() const { return *device_; }
  const RingSettings& settings() const { return settings_; }
  bool was_used() const { return was_used_; }
  size_t batches_in_flight() const { return batches_in_flight_; }
  // Whether a parcel is waiting for a stream.
  bool is_backed_up() const { return is_backed_up_; }

  Lease acquire();
  // Waits while every stream is busy.
  Ticket submit(Lease lease);
  // Launches the batch that is gathering, when nothing more will come.
  void flush();
  // Whether await() would not have to wait for the device.
  static bool is_done(const Ticket& ticket);
  // Returns when the parcel's receipts are filled in.
  static void await(const Ticket& ticket);
  // The same for one receipt, which need not be the parcel's. Those before it are given up.
  static void await_receipt(const Ticket& ticket, const Receipt& receipt);

  Pools& pools() { return pools_; }
  // Empties the pools, and reads those that have counts. Nothing is being submitted.
  void drain(const CountOptions& options, const PoolReader& read);

 private:
  class Flight;
  struct StreamUse {
    std::shared_ptr<Flight> last;  // outlives the stream, which waits for the device
    std::unique_ptr<DeviceStream> stream;
  };

  static const Flight& landed(const Ticket& ticket);

  // These four need the lock on gathering_.
  void begin_batch();
  bool is_time_to_launch() const;
  void launch();
  std::shared_ptr<Flight> flight_to_land() const;

  const std::unique_ptr<Device> device_;
  const RingSettings settings_;
  Timeline* const timeline_;
  Slots slots_;
  Pools pools_{*device_, slots_};
  std::atomic<bool> was_used_ = false;
  std::atomic<bool> is_backed_up_ = false;
  std::atomic<size_t> batches_in_flight_ = 0;

  std::mutex gathering_;
  std::deque<StreamUse> streams_;  // by the age of their last batch, oldest first
  std::shared_ptr<Flight> open_;
  std::chrono::steady_clock::time_point launched_at_;
};

}  // namespace histo
