#include "cuda/capacity.hpp"

#include <algorithm>

namespace histo::cuda {

unsigned Capacity::resident_blocks(unsigned block_threads, unsigned block_shared_bytes) const {
  const unsigned by_memory = shared_bytes / (block_shared_bytes + reserved_shared_bytes);
  return multiprocessors * std::max(1U, std::min({blocks, threads / block_threads, by_memory}));
}

const Capacity& current_capacity() {
  thread_local Capacity capacity;
  int device = 0;
  check(cudaGetDevice(&device), "asking for the current GPU");
  if (capacity.device == device) return capacity;
  const auto ask = [](cudaDeviceAttr which) { return static_cast<unsigned>(attribute(which)); };
  const unsigned shared_bytes = ask(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  const unsigned reserved = ask(cudaDevAttrReservedSharedMemoryPerBlock);
  capacity = {device,
              ask(cudaDevAttrMultiProcessorCount),
              ask(cudaDevAttrMaxThreadsPerMultiProcessor),
              ask(cudaDevAttrMaxBlocksPerMultiprocessor),
              shared_bytes,
              shared_bytes / 2 - reserved,
              reserved};
  return capacity;
}

void allow_shared_bytes(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  const int bytes =
      attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_cast<int>(attributes.sharedSizeBytes);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "loading a kernel");
}

}  // namespace histo::cuda
