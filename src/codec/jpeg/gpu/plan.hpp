#pragma once

#include "codec/gpu_decoder.hpp"

namespace histo::jpeg {

extern const GpuDecoder kGpuDecoder;

}  // namespace histo::jpeg
