#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <vector>

#include "device/ring.hpp"

namespace histo {

// Decides whether and when a run uses GPUs, and owns their rings.
class GpuSupply {
 public:
  // Opens the GPUs at once if the options ask for them. Throws DeviceError if they demand one in vain.
  GpuSupply(const RunOptions& options, unsigned threads, DeviceFactory factory, Timeline* timeline);

  // The options left the choice open. A GPU is then worth having only for the JPEGs that it decodes.
  bool is_optional() const { return is_optional_; }
  bool is_undecided() const { return is_undecided_; }
  // Starts optional GPUs in the background if that saves time. For one thread at a time.
  void consider(double seconds_of_jpeg_decoding_left);

  // The least busy ring, or none while there is no GPU.
  Ring* choose_ring();
  // The next two are for when all work is done.
  void drain(const CountOptions& options, Totals& totals);
  void describe(bool cpu_has_counted, RunSummary& run) const;

 private:
  void open();
  std::span<const std::unique_ptr<Ring>> rings() const;

  const RunOptions options_;
  const unsigned threads_;
  const DeviceFactory factory_;
  Timeline* const timeline_;
  bool is_optional_ = false;
  std::atomic<bool> is_undecided_ = false;
  std::vector<std::unique_ptr<Ring>> rings_;
  std::atomic<bool> rings_are_ready_ = false;
  std::atomic<size_t> turn_ = 0;
  std::future<void> opening_;  // last, so that it is waited for first
};

}  // namespace histo
