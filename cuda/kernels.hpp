#pragma once

// The kernels that count decoded pixels, and those of the decoders. Each call queues its launches on the
// current device and returns; the memory must stay valid until the stream has run them.

#include <cuda_runtime_api.h>

#include "cuda/stream_profile.hpp"
#include "device/descriptors.hpp"
#include "device/spec_list.hpp"

namespace histo::cuda {

// All pointers are device pointers. Counts are added to what the tables hold.
struct PixelWork {
  const uint8_t* payload = nullptr;
  const PixelSegment* segments = nullptr;
  uint32_t segment_count = 0;
  uint64_t bytes = 0;  // the last segment's `end`
  uint32_t most_channels = 1;
  uint8_t* results = nullptr;
  uint8_t* pools = nullptr;
};

// Two blocks of this size fill a multiprocessor, and share their tables among the most threads.
constexpr unsigned kDefaultBlockThreads = 1024;

// These throw DeviceError if the current device has no room for them, or this build no code for it.
void load_shallow_kernel();
void load_deep_kernel();
void load_stage_kernels();

// For 8-bit segments of up to kMaxShallowChannels channels. `block_threads` is a multiple of 32, or 0
// to suit the segments' size.
void count_shallow_pixels(const PixelWork& work, cudaStream_t stream, unsigned block_threads = 0);

// For 8 and 16-bit segments of any number of channels.
void count_deep_pixels(const PixelWork& work, cudaStream_t stream);

// All stages of the decoder whose specs these are. load_stage_kernels() has come before.
void run_stages(const Workload& workload, const BatchSpecs& batch, cudaStream_t stream,
                StreamProfile& profile);

}  // namespace histo::cuda
