#pragma once

#include "codec/jpeg/gpu/job.hpp"
#include "cuda/stream_profile.hpp"

namespace histo::cuda {

// Queues all stages of the decoder for a batch, and returns. `jobs` and `memory` are on the current device.
void count_jpegs(const jpeg::Job* jobs, const jpeg::Plan& plan, const jpeg::Memory& memory,
                 cudaStream_t stream, StreamProfile& profile);

}  // namespace histo::cuda
