#pragma once

#include <vector>

#include "codec/jpeg/gpu/headers.hpp"
#include "codec/rows/gpu/view/plan.hpp"

namespace histo::jpeg {

// The work on a progressive file, or a sequential one of several scans. It reads on from the first scan to
// the end of the image, and writes the payload.
std::optional<GpuPart> multi_scan_part(HeaderReader& headers, uint32_t channels, ViewPlan& view,
                                       std::vector<uint8_t>& payload);

}  // namespace histo::jpeg
