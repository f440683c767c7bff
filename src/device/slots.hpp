#pragma once

#include <deque>
#include <mutex>

#include "device/device.hpp"

namespace histo {

// Lends a device's staging slots. Thread-safe.
class Slots {
 public:
  struct Return {
    Slots* slots;
    void operator()(Slot* slot) const;
  };
  // It may go back while the device is still fetching it.
  using Loan = std::unique_ptr<Slot, Return>;

  // More than `count` are made only while every one is on loan.
  Slots(Device& device, size_t bytes, size_t count, Timeline* timeline)
      : device_(device), bytes_(bytes), count_(count), timeline_(timeline) {}

  // May wait for the device, but never for a thread that has a loan.
  Loan borrow();

 private:
  Device& device_;
  const size_t bytes_;
  const size_t count_;
  Timeline* const timeline_;
  std::mutex mutex_;
  size_t made_ = 0;
  std::deque<std::unique_ptr<Slot>> returned_;  // oldest first
};

}  // namespace histo
