#pragma once

#include "codec/gpu_decoder.hpp"

namespace histo::png {

extern const GpuDecoder kGpuDecoder;

}  // namespace histo::png
