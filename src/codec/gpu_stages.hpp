#pragma once

// The stages of every GPU decoder, for whoever supplies the teams.

#include "codec/jpeg/gpu/stages.hpp"
#include "codec/png/gpu/stages.hpp"
#include "codec/tiff/gpu/stages.hpp"
#include "device/job_list.hpp"

namespace histo {

template <typename Decoder, typename Runner>
void for_each_stage_of(const Workload& workload, const Runner& runner) {
  if (workload.kind != kind_of_job<typename Decoder::Job>()) return;
  Decoder::for_each([&](const auto& stage) {
    if (workload.teams[stage.kSplit] != 0) runner.template run<typename Decoder::Job>(stage);
  });
}

// Calls runner.run<Job>(stage) for each stage that has teams. All of them must have finished it before the
// next begins.
template <typename Runner>
void for_each_stage(const Workload& workload, const Runner& runner) {
  for_each_stage_of<jpeg::Stages>(workload, runner);
  for_each_stage_of<png::Stages>(workload, runner);
  for_each_stage_of<tiff::Stages>(workload, runner);
  for_each_stage_of<jpeg::MultiScanStages>(workload, runner);
}

}  // namespace histo
