#pragma once

// Marks code that is compiled for the host and for the GPU alike.
#include <cstdint>

#ifdef __CUDACC__
#define HISTO_SHARED __host__ __device__ __forceinline__
#else
#define HISTO_SHARED inline
#endif

#ifdef __CUDA_ARCH__
#define HISTO_UNROLL _Pragma("unroll")
#else
#define HISTO_UNROLL
#endif

namespace histo {

template <typename T>
HISTO_SHARED constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
HISTO_SHARED constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

template <typename T>
HISTO_SHARED constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
HISTO_SHARED constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

HISTO_SHARED uint32_t count_ones(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

HISTO_SHARED uint32_t count_ones(uint64_t bits) {
  return count_ones(static_cast<uint32_t>(bits)) + count_ones(static_cast<uint32_t>(bits >> 32));
}

// The 32 bits that begin `bit` (modulo 32) bits into `first`, whose lowest bit comes first.
HISTO_SHARED uint32_t low_first_window(uint32_t first, uint32_t second, uint32_t bit) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(first, second, bit);
#else
  return static_cast<uint32_t>((uint64_t{second} << 32 | first) >> (bit % 32));
#endif
}

// What a GPU loads or stores at once.
struct alignas(16) Bytes16 {
  uint32_t words[4];
};

// The first index below `count` at which `is_before` is false, or `count`.
template <typename Predicate>
HISTO_SHARED unsigned partition_point(unsigned count, Predicate is_before) {
  unsigned low = 0;
  while (low < count) {
    const unsigned middle = (low + count) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

}  // namespace histo
