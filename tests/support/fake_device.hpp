#pragma once

#include <atomic>
#include <climits>
#include <memory>

#include "device/device.hpp"

namespace histo::test {

// What a test sets, and what the fake devices tell it.
struct FakeControls {
  uint64_t work_bytes = uint64_t{256} << 20;
  uint64_t result_bytes_in_stream = uint64_t{256} << 10;
  uint64_t pool_bytes = uint64_t{64} << 20;
  int looks_for_a_batch = 4;  // before it seems done
  int failing_batch = -1;     // this one and all later ones fault
  int pinnable_slots = INT_MAX;
  int old_card = -1;   // does not open
  int full_card = -1;  // opens, and has no room for a stream
  std::function<void()> before_each_slot = [] {};

  std::atomic<int> batches = 0;
  std::atomic<int> finished_out_of_order = 0;
  std::atomic<int> most_in_flight = 0;
  std::atomic<int> most_parcels = 0;  // in one batch
  std::atomic<int> slots = 0;
  std::atomic<uint64_t> result_bytes = 0;
};

// Devices that count with naive loops. They read a batch only when it completes, and complete the newest
// first. They throw std::logic_error when their contract is broken.
DeviceFactory fake_devices(std::shared_ptr<FakeControls> controls = std::make_shared<FakeControls>());

}  // namespace histo::test
