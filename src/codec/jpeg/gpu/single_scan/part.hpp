#pragma once

#include "codec/jpeg/gpu/headers.hpp"
#include "codec/rows/gpu/view/plan.hpp"

namespace histo::jpeg {

// The work on a sequential file whose first scan has all components. Its payload is the file.
std::optional<GpuPart> single_scan_part(const HeaderReader& headers, uint64_t file_bytes, uint32_t channels,
                                        ViewPlan& view);

}  // namespace histo::jpeg
