#pragma once

#include <vector>

#include "core/timeline.hpp"
#include "cuda/runtime.hpp"

namespace histo::cuda {

// Relates the current device's events to a timeline.
class DeviceClock {
 public:
  explicit DeviceClock(Timeline& timeline);

  // Both events have happened.
  void record(const char* stage, Track track, cudaEvent_t start, cudaEvent_t end) const;

 private:
  Timeline& timeline_;
  Event origin_ = make_event();
  double origin_seconds_ = 0;
};

// Times the steps of one batch on its stream. Without a clock it only runs them.
class StreamProfile {
 public:
  explicit StreamProfile(const DeviceClock* clock) : clock_(clock) {}

  void begin(cudaStream_t stream, Track track);

  // `queue` puts the step's work on the stream.
  template <typename Queue>
  void step(const char* stage, Queue queue) {
    queue();
    if (clock_ == nullptr) return;
    stages_.push_back(stage);
    mark();
  }

  // Once the stream has run the steps.
  void report();

 private:
  void mark();

  const DeviceClock* clock_;
  cudaStream_t stream_ = nullptr;
  Track track_;
  std::vector<const char*> stages_;
  std::vector<Event> marks_;  // before the first step, and after each
};

}  // namespace histo::cuda
