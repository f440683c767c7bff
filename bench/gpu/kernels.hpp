#pragma once

// The small kernels of the experiments. Each call queues one launch; all pointers are the device's.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace histo::bench {

// Adds the bytes to `sum`, modulo 2^32. They are aligned to 16, and as many as a multiple of 16.
void sum_bytes(const uint8_t* bytes, size_t count, uint32_t* sum, cudaStream_t stream);

// Gray 8-bit histograms, a table an image, with one atomic addition a pixel: straight into global memory, or
// into one shared table a block. `image_bytes` is a multiple of 16.
enum class Atomics : uint8_t { global, shared };
void count_plainly(Atomics atomics, const uint8_t* pixels, size_t image_bytes, size_t images,
                   uint32_t* counts, cudaStream_t stream);

void add_vectors(const float* a, const float* b, float* sum, size_t count, cudaStream_t stream);

// Row-major: an m x k matrix times a k x n one.
void multiply_matrices(const float* a, const float* b, float* product, int m, int n, int k,
                       cudaStream_t stream);

void copy_words(const uint32_t* from, uint32_t* to, size_t count, cudaStream_t stream);

// A step of a linear congruential generator. Steps compose, so the host checks many of them at the cost of
// one.
struct Update {
  uint32_t factor = 1664525;
  uint32_t addend = 1013904223;

  constexpr uint32_t operator()(uint32_t value) const { return factor * value + addend; }

  constexpr Update repeated(unsigned times) const {
    Update all{1, 0};
    for (unsigned i = 0; i < times; ++i) all = {factor * all.factor, (*this)(all.addend)};
    return all;
  }
};

// Applies Update{} to each value, `times` over.
void update_values(uint32_t* values, size_t count, unsigned times, cudaStream_t stream);

}  // namespace histo::bench
