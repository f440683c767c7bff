#pragma once

#include <vector>

#include "codec/dicom/messages.hpp"
#include "core/bytes.hpp"

namespace histo::dicom {

// Into interleaved little-endian cells. It is quicker than a frame's way to GDCM and back. Throws FileError.
void decode_rle(Bytes frame, const FrameShape& shape, std::vector<uint8_t>& cells);

}  // namespace histo::dicom
