#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace histo::bench::peers {

// One histogram of all the pixels, which are gray or 8-bit RGB. The offsets are 32-bit, CUB's quickest.
struct CubWork {
  const uint8_t* pixels = nullptr;
  int pixel_count = 0;
  int channels = 1;
  int sample_bytes = 1;
  int bins = 256;  // one a value, from 0
  uint32_t* counts = nullptr;
};

// As in CUB: without `scratch`, this only sets `scratch_bytes`.
void cub_histogram(void* scratch, size_t& scratch_bytes, const CubWork& work, cudaStream_t stream);

}  // namespace histo::bench::peers
