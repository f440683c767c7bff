#pragma once

// The two ways to plan a JPEG, whose one part is the whole image. They give false to leave it to the CPU.

#include <vector>

#include "codec/jpeg/gpu/rows.hpp"
#include "codec/jpeg/headers.hpp"
#include "codec/rows/gpu_plan.hpp"

namespace histo::jpeg {

// For a sequential file whose first scan has all components. Its payload is the file.
bool add_single_scan(const HeaderReader& headers, uint64_t file_bytes, RowsPlan& plan);

// For a progressive file, or a sequential one of several scans. It reads on from the first scan to the end of
// the image, and writes the payload.
bool add_multi_scan(HeaderReader& headers, std::vector<uint8_t>& payload, RowsPlan& plan);

// Begins the part with what both need: the planes, and the teams that fill them.
GpuPart& begin_part(Frame& frame, uint32_t blocks_in_group, TeamCounts& teams, RowsPlan& plan);

}  // namespace histo::jpeg
