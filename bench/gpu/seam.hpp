#pragma once

// What the experiments that also run on the host need from CUDA, free of its types. They call
// Context::require_gpu() first.

#include <cstdint>
#include <functional>

#include "bench/harness/dataset.hpp"
#include "bench/harness/measure.hpp"

namespace histo::bench {

// For the calling thread. Starts CUDA.
void use_gpu(int number);

HostBytes pinned_bytes(size_t count);

// One cudaMemcpy of `bytes`, which must outlive the trial, on the host's clock.
Trial plain_upload_trial(Bytes bytes);

// Counting pixels that are already on the GPU and reading their totals back, on the host's clock.
Trial resident_count_trial(const Dataset& dataset);

// CUDA's life in a new process. This process must not have started CUDA.
Trial cuda_life_trial(int gpu);
// The figures of its sample. The start is the sum of the next three.
enum LifeFigure : uint8_t { kWholeStart, kDriverStart, kContextStart, kFirstKernel, kTearDown };

struct Allocator {
  std::function<void*(size_t)> allocate;
  std::function<void(void*)> release;
  // Waits for the calling thread's allocations and releases to take effect.
  std::function<void()> finish;
  // To or from a block.
  std::function<void(void* to, const void* from, size_t)> copy;
};

enum class CudaMemory : uint8_t { device, pinned, managed, pooled };

Allocator cuda_allocator(CudaMemory memory);

}  // namespace histo::bench
