#pragma once

// What a launch needs to know of the current device, asked for once.

#include <atomic>
#include <cstdint>

#include "cuda/runtime.hpp"

namespace histo::cuda {

struct Capacity {
  int device = -1;
  unsigned multiprocessors = 0;
  unsigned threads = 0;  // this and the next three are for one multiprocessor
  unsigned blocks = 0;
  unsigned shared_bytes = 0;
  unsigned shared_bytes_for_half = 0;  // for each of two blocks
  unsigned reserved_shared_bytes = 0;  // of each block

  // For a kernel of 32 registers or fewer.
  unsigned resident_blocks(unsigned block_threads, unsigned block_shared_bytes) const;
};

const Capacity& current_capacity();

// Lets a kernel ask for all the shared memory that the current device has.
void allow_shared_bytes(const void* kernel);

template <auto kKernel>
void allow_shared_bytes() {
  static std::atomic<uint64_t> devices_done{0};
  const int device = current_capacity().device;
  const uint64_t bit = device < 64 ? uint64_t{1} << device : 0;
  if ((devices_done & bit) != 0) return;
  allow_shared_bytes(reinterpret_cast<const void*>(kKernel));
  devices_done |= bit;
}

}  // namespace histo::cuda
