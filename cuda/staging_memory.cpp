#include "cuda/staging_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "core/host_device.hpp"
#include "cuda/runtime.hpp"

namespace histo::cuda {

void ReleaseStagingMemory::operator()(uint8_t* memory) const {
  cudaHostUnregister(memory);
  std::free(memory);
}

StagingMemory make_staging_memory(size_t bytes) {
  constexpr size_t kPage = 4096;
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t alignment = bytes >= kHugePage ? kHugePage : kPage;
  auto* memory = static_cast<uint8_t*>(std::aligned_alloc(alignment, round_up(bytes, alignment)));
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  for (size_t at = 0; at < bytes; at += kPage) memory[at] = 0;
  const cudaError_t status = cudaHostRegister(memory, bytes, cudaHostRegisterDefault);
  if (status != cudaSuccess) std::free(memory);
  check(status, "pinning memory");
  return StagingMemory(memory);
}

}  // namespace histo::cuda
