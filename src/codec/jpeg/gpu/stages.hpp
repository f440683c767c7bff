#pragma once

// The decoder as a whole, for whoever supplies the teams.

#include "codec/jpeg/gpu/mcu_places.hpp"
#include "codec/jpeg/gpu/pixels.hpp"
#include "codec/jpeg/gpu/synchronise.hpp"
#include "codec/jpeg/gpu/unstuff.hpp"

namespace histo::jpeg {

// Calls run(stage) for each stage in order. Each must have finished for all teams before the next begins.
template <typename Run>
void for_each_stage(const Plan& plan, Run run) {
  run(BuildLookups{});
  run(MeasureTiles{});
  run(Unstuff{});
  for (uint32_t pass = 0; pass < kSyncPasses; ++pass) run(Synchronise{pass});
  if (plan.has_alike_blocks) run(PlaceInMcus{});
  run(IndexBlocks{});
  run(TransformBlocks{});
  run(CountPixels{});
}

// The shared memory that a team needs.
template <typename Stage>
size_t shared_bytes(const Plan& plan) {
  const size_t unused_lookups = Stage::kSplit == kChunks ? kMaxCodes - plan.most_codes : 0;
  return sizeof(typename Stage::Shared) - unused_lookups * sizeof(HuffmanLookup);
}

// Does the share of team number `index`, of plan.teams[Stage::kSplit].
template <typename Stage, typename Team>
HISTO_SHARED void run_team(const Stage& stage, const Team& team, uint32_t index, const Job* jobs,
                           uint32_t job_count, const Memory& memory, typename Stage::Shared& shared) {
  const Job& job =
      jobs[partition_point(job_count,
                           [&](unsigned j) { return jobs[j].first_team[Stage::kSplit] <= index; }) -
           1];
  stage(team, job, index - job.first_team[Stage::kSplit], memory, shared);
}

}  // namespace histo::jpeg
