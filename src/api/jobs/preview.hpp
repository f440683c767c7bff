#pragma once

#include <vector>

#include "pipeline/scan.hpp"

namespace histo {

// For an image that OpenCV does not read: a PGM or PPM file of its first page, or nothing. `scale` gives
// black and white. Of bands, it shows the first.
std::vector<uint8_t> preview_of(Bytes file, ValueRange scale, const ScanRequest& request);

}  // namespace histo
