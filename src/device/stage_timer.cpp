#include "device/stage_timer.hpp"

#ifdef HISTO_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace histo {

StageTimer::StageTimer(Timeline* timeline, const char* stage)
    : timeline_(timeline), stage_(stage), start_(timeline != nullptr ? timeline->now() : 0) {
#ifdef HISTO_HAS_NVTX
  nvtxRangePushA(stage);
#endif
}

StageTimer::~StageTimer() {
#ifdef HISTO_HAS_NVTX
  nvtxRangePop();
#endif
  if (timeline_ != nullptr)
    timeline_->record({stage_, Track::this_thread(), start_, timeline_->now() - start_});
}

}  // namespace histo
