#include "cuda/stream_profile.hpp"

namespace histo::cuda {

DeviceClock::DeviceClock(Timeline& timeline) : timeline_(timeline) {
  const Stream stream = make_stream();
  check(cudaEventRecord(origin_.get(), stream.get()), "starting a timer");
  check(cudaEventSynchronize(origin_.get()), "starting a timer");
  origin_seconds_ = timeline.now();
}

void DeviceClock::record(const char* stage, Track track, cudaEvent_t start, cudaEvent_t end) const {
  // Both from the origin, so that rounding never makes one step overlap the next.
  const double from = seconds_between(origin_.get(), start);
  timeline_.record({stage, track, origin_seconds_ + from, seconds_between(origin_.get(), end) - from});
}

void StreamProfile::mark(size_t number) {
  if (marks_.size() == number) marks_.push_back(make_event());
  check(cudaEventRecord(marks_[number].get(), stream_), "timing a step");
}

void StreamProfile::report() {
  for (size_t i = 0; i < stages_.size(); ++i) {
    clock_->record(stages_[i], track_, marks_[2 * i].get(), marks_[2 * i + 1].get());
  }
  stages_.clear();
}

}  // namespace histo::cuda
