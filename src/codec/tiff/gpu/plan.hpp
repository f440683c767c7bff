#pragma once

#include "codec/gpu_decoder.hpp"

namespace histo::tiff {

extern const GpuDecoder kGpuDecoder;

}  // namespace histo::tiff
