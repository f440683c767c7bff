#pragma once

#include <atomic>
#include <future>

#include "core/result.hpp"
#include "device/ring.hpp"

namespace histo {

// A run's GPUs, and their rings.
class Gpus {
 public:
  // Opens them at once if the options ask for them. Throws DeviceError if they demand one in vain.
  Gpus(const RunOptions& options, unsigned threads, DeviceFactory factory, Timeline* timeline);

  // The options leave it open whether to use a GPU.
  bool are_optional() const { return are_optional_; }
  // Opens optional ones in the background. Only the first call counts. The future is ready when that has
  // ended.
  std::shared_future<void> start();

  // None until they have opened.
  std::span<const std::unique_ptr<Ring>> rings() const;
  // None while there is no GPU, and when the CPU has taken over.
  Ring* least_busy_ring();

  // Launches the batches that are gathering.
  void flush();
  // These two are for when all work is done.
  void drain(const CountOptions& options, const PoolReader& read);
  void describe(bool cpu_has_counted, RunSummary& run);

 private:
  void open();
  void open_rings();
  // Whether it gets no more work. What it has is finished.
  bool has_given_up(const Ring& ring) const;

  const RunOptions options_;
  const unsigned threads_;
  const DeviceFactory factory_;
  Timeline* const timeline_;
  bool are_optional_ = false;
  std::vector<std::unique_ptr<Ring>> rings_;
  std::vector<std::string> notes_;  // of the cards that did not start
  std::atomic<bool> have_opened_ = false;
  std::atomic<size_t> turn_ = 0;
  std::once_flag started_;
  std::shared_future<void> opening_;  // last, so that it is waited for first
};

}  // namespace histo
