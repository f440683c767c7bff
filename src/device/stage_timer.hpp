#pragma once

#include "core/timeline.hpp"

namespace histo {

// Marks its own lifetime as a stage of this thread: on the timeline, if any, and as an NVTX range.
class StageTimer {
 public:
  StageTimer(Timeline* timeline, const char* stage);
  ~StageTimer();
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;

 private:
  Timeline* timeline_;
  const char* stage_;
  double start_;
  double timed_before_ = 0;
};

}  // namespace histo
