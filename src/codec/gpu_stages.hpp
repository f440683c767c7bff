#pragma once

// The stages of every GPU decoder, for whoever supplies the teams.

#include <type_traits>

#include "codec/jpeg/gpu/stages.hpp"
#include "codec/png/gpu/stages.hpp"
#include "codec/raster/gpu/stages.hpp"
#include "codec/tiff/gpu/stages.hpp"
#include "count/gpu/classes.hpp"
#include "count/gpu/marks.hpp"
#include "count/gpu/pack.hpp"
#include "device/spec_list.hpp"

namespace histo {

// Calls visit(the Spec's type, stage) for a decoder's own stages, and then for those behind its rows.
template <typename Decoder, typename Visit>
void for_each_stage_of(Visit visit) {
  using Rows = typename Decoder::Rows;
  using Resized = ResizedRows<Rows::kSamples>;
  const auto run = [&](const auto& stage) { visit(std::type_identity<typename Decoder::Spec>{}, stage); };
  Decoder::for_each(run);
  if constexpr (Rows::kSamples == Samples::any) run(SumFloats<Rows>{});
  run(CountRows<Rows>{});
  run(KeepRows<Rows>{});
  run(ResizeAcross<Rows::kSamples>{});
  if constexpr (Rows::kSamples == Samples::any) run(SumFloats<Resized>{});
  run(CountRows<Resized>{});
}

template <typename Visit>
void for_each_stage(Visit visit) {
  for_each_stage_of<jpeg::Stages>(visit);
  for_each_stage_of<jpeg::MultiScanStages>(visit);
  for_each_stage_of<png::Stages>(visit);
  for_each_stage_of<tiff::Stages>(visit);
  visit(std::type_identity<raster::Spec>{}, raster::InflateChunk{});
  visit(std::type_identity<raster::Spec>{}, SumFloats<raster::Rows>{});
  visit(std::type_identity<raster::Spec>{}, CountRows<raster::Rows>{});
  for_each_stage_of<MarkedStages>(visit);
  visit(std::type_identity<ClassSpec>{}, SumFloats<SelectedRows>{});
  visit(std::type_identity<ClassSpec>{}, CountRows<SelectedRows>{});
  visit(std::type_identity<ClassSpec>{}, CountClasses{});
  visit(std::type_identity<PackSpec>{}, PackBins{});
}

// Calls runner.run<Spec>(stage) for each stage that has teams. All of them must have finished it before the
// next begins.
template <typename Runner>
void for_each_stage(const Workload& workload, const Runner& runner) {
  for_each_stage([&](auto spec, const auto& stage) {
    using Spec = typename decltype(spec)::type;
    if (workload.kind == kind_of_spec<Spec>() && workload.teams[stage.kSplit] != 0)
      runner.template run<Spec>(stage);
  });
}

}  // namespace histo
