// What a build without the CUDA toolkit links in place of the rest of this folder.

#include "bench/gpu/seam.hpp"
#include "bench/harness/report.hpp"

namespace histo::bench {
namespace {

[[noreturn]] void skip() { throw Skipped(find_gpus().why_none); }

}  // namespace

void use_gpu(int) { skip(); }
HostBytes pinned_bytes(size_t) { skip(); }
Trial plain_upload_trial(Bytes) { skip(); }
Trial resident_count_trial(const Dataset&) { skip(); }
Trial cuda_life_trial(int) { skip(); }
Allocator cuda_allocator(CudaMemory) { skip(); }

}  // namespace histo::bench
