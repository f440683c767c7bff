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
  StreamProfile(const DeviceClock* clock, cudaStream_t stream, Track track)
      : clock_(clock), stream_(stream), track_(track) {}

  // `queue` puts the step's work on the stream.
  template <typename Queue>
  void step(const char* stage, Queue queue) {
    if (clock_ == nullptr) return queue();
    mark(2 * stages_.size());
    queue();
    mark(2 * stages_.size() + 1);
    stages_.push_back(stage);
  }

  // Once the stream has run the steps.
  void report();

 private:
  void mark(size_t number);

  const DeviceClock* clock_;
  cudaStream_t stream_;
  Track track_;
  std::vector<const char*> stages_;
  std::vector<Event> marks_;  // before and after each step
};

}  // namespace histo::cuda
