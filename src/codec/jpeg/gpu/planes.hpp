#pragma once

#include "codec/jpeg/gpu/frame.hpp"
#include "device/gpu_plan.hpp"

namespace histo::jpeg {

// Begins a part with what both decoders need: the planes, and the teams that fill and count them.
inline GpuPart part_with_planes(Frame& frame, uint32_t channels, bool has_view, TeamCounts& teams) {
  GpuPart part{.pixels = uint64_t{frame.width} * frame.height};
  frame.channels = channels;
  for (uint32_t c = 0; c < frame.component_count; ++c) {
    Component& component = frame.components[c];
    // Whole MCUs across, since a run of pixels may reach into the padding.
    component.pitch = frame.mcus_across * component.mcu_columns * kBlockSide;
    component.plane.allot(uint64_t{component.pitch} * component.blocks_down * kBlockSide, part.scratch_bytes);
    teams[kBlockGroups] += component.block_groups();
  }
  teams[has_view ? uint8_t{kStoredPixels} : uint8_t{kPixelRuns}] =
      divide_up(divide_up(frame.width, kBlockSide) * frame.height, kRunsInTeam);
  return part;
}

}  // namespace histo::jpeg
