#pragma once

// What the jobs of both JPEG decoders have in common. docs/gpu-jpeg.md explains their stages.

#include "device/team.hpp"

namespace histo::jpeg {

// The ways in which an image is shared out among teams.
enum Split : uint8_t { kImages, kTiles, kChunks, kScanGroups, kBlockGroups, kPixelRuns };

// A thread counts runs of 8 pixels: enough of them to pay for adding up the team's histogram.
constexpr uint32_t kRunsInTeam = 16 * kTeamSize;

}  // namespace histo::jpeg
