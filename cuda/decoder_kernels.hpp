#pragma once

#include "cuda/stream_profile.hpp"
#include "device/job_list.hpp"

namespace histo::cuda {

// Queues all stages of the decoder whose jobs these are, on the current device, and returns.
void run_stages(const Workload& workload, const BatchJobs& batch, cudaStream_t stream,
                StreamProfile& profile);

}  // namespace histo::cuda
