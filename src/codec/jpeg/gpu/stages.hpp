#pragma once

#include "codec/jpeg/gpu/mcu_places.hpp"
#include "codec/jpeg/gpu/pixels.hpp"
#include "codec/jpeg/gpu/synchronise.hpp"
#include "codec/jpeg/gpu/unstuff.hpp"

namespace histo::jpeg {

struct Stages {
  using Job = jpeg::Job;

  template <typename Run>
  static void for_each(Run run) {
    run(BuildLookups{});
    run(MeasureTiles{});
    run(Unstuff{});
    for (uint32_t pass = 0; pass < kSyncPasses; ++pass) run(Synchronise{pass});
    run(PlaceInMcus{});
    run(IndexBlocks{});
    run(TransformBlocks{});
    run(CountPixels{});
  }
};

}  // namespace histo::jpeg
