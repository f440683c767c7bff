#pragma once

#include "codec/jpeg/gpu/multi_scan/blocks.hpp"
#include "codec/jpeg/gpu/multi_scan/parse.hpp"
#include "codec/jpeg/gpu/pixels.hpp"
#include "codec/jpeg/gpu/single_scan/block_list.hpp"
#include "codec/jpeg/gpu/single_scan/blocks.hpp"
#include "codec/jpeg/gpu/single_scan/lookups.hpp"
#include "codec/jpeg/gpu/single_scan/predict_dc.hpp"
#include "codec/jpeg/gpu/single_scan/synchronise.hpp"
#include "codec/jpeg/gpu/single_scan/unstuff.hpp"
#include "codec/rows/gpu/view/stages.hpp"

namespace histo::jpeg {

// An image takes either the first or the others.
template <typename Run>
void finish(Run run) {
  run(CountPixels{});
  run(StorePixels{});
  run(ResizeAcross{});
  run(ResizeDownAndCount{});
}

struct Stages {
  using Job = jpeg::Job;

  template <typename Run>
  static void for_each(Run run) {
    run(BuildLookups{});
    run(MeasureTiles{});
    run(Unstuff{});
    for (uint32_t pass = 0; pass < kSyncPasses; ++pass) run(Synchronise{pass});
    run(ListBlocks{});
    run(PredictDc{});
    run(TransformBlocks{});
    finish(run);
  }
};

struct MultiScanStages {
  using Job = MultiScanJob;

  template <typename Run>
  static void for_each(Run run) {
    run(ParseScans{});
    run(GatherBlocks{});
    finish(run);
  }
};

}  // namespace histo::jpeg
