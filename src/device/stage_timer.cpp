#include "device/stage_timer.hpp"

#ifdef HISTO_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace histo {
namespace {

// The seconds that this thread has spent in stages that have ended.
thread_local double timed = 0;

}  // namespace

StageTimer::StageTimer(Timeline* timeline, const char* stage)
    : timeline_(timeline), stage_(stage), start_(timeline != nullptr ? timeline->now() : 0) {
  if (timeline != nullptr) timed_before_ = timed;
#ifdef HISTO_HAS_NVTX
  nvtxRangePushA(stage);
#endif
}

StageTimer::~StageTimer() {
#ifdef HISTO_HAS_NVTX
  nvtxRangePop();
#endif
  if (timeline_ == nullptr) return;
  const double seconds = timeline_->now() - start_;
  timeline_->record({stage_, Track::this_thread(), start_, seconds, timed - timed_before_});
  timed = timed_before_ + seconds;
}

}  // namespace histo
