#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>

namespace histo {

// Sizes a job from those before it: long enough to be worth handing over, and for a GPU about one slot's
// worth.
class Pace {
 public:
  static constexpr double kCpuJobSeconds = 0.01;
  static constexpr double kGpuJobSeconds = 0.05;

  void record(size_t files, double seconds, uint64_t bytes_staged) {
    constexpr double kMemory = 0.75;
    const std::lock_guard lock(mutex_);
    files_ = files_ * kMemory + static_cast<double>(files);
    seconds_ = seconds_ * kMemory + seconds;
    bytes_staged_ = bytes_staged_ * kMemory + static_cast<double>(bytes_staged);
  }

  // `slot_bytes` is zero for the CPU.
  size_t files_in_next_job(size_t slot_bytes) const {
    constexpr double kMostGpuFiles = 512;
    constexpr double kMostCpuFiles = 32;  // so that their histograms are still in the cache when summed
    constexpr double kFill = 0.85;        // files vary, and what overflows makes a small batch
    constexpr size_t kFirstGpuJob = 16;
    const std::lock_guard lock(mutex_);
    if (seconds_ == 0) return slot_bytes != 0 ? kFirstGpuJob : 1;
    double files = files_ / seconds_ * (slot_bytes != 0 ? kGpuJobSeconds : kCpuJobSeconds);
    if (slot_bytes != 0 && bytes_staged_ > 0) {
      files = std::min(files, files_ / bytes_staged_ * kFill * static_cast<double>(slot_bytes));
    }
    return static_cast<size_t>(std::clamp(files, 1.0, slot_bytes != 0 ? kMostGpuFiles : kMostCpuFiles));
  }

 private:
  mutable std::mutex mutex_;
  double files_ = 0;
  double seconds_ = 0;
  double bytes_staged_ = 0;
};

}  // namespace histo
