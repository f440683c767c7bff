#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace histo::cuda {

struct ReleaseStagingMemory {
  void operator()(uint8_t* memory) const;
};
using StagingMemory = std::unique_ptr<uint8_t[], ReleaseStagingMemory>;

// Pinned memory that is quick to get. cudaHostAlloc clears small pages under a lock that stalls every other
// CUDA call; here the calling thread clears huge pages, and the driver has only to pin them.
StagingMemory make_staging_memory(size_t bytes);

}  // namespace histo::cuda
