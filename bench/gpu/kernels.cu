#include "bench/gpu/kernels.hpp"
#include "cuda/runtime.hpp"

namespace histo::bench {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kBins = 256;
constexpr int kTile = 32;

unsigned blocks_for(size_t count, size_t per_block) { return (count + per_block - 1) / per_block; }

__device__ size_t thread_number() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__device__ uint32_t add_bytes(uint4 words, uint32_t sum) {
  constexpr uint32_t kOnes = 0x01010101;
  return __dp4a(words.x, kOnes, __dp4a(words.y, kOnes, __dp4a(words.z, kOnes, __dp4a(words.w, kOnes, sum))));
}

__global__ void sum_kernel(const uint4* __restrict__ vectors, size_t count, uint32_t* sum) {
  // The memory system is full only with several loads a thread in flight.
  constexpr int kInFlight = 4;
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  uint32_t own = 0;
  size_t at = thread_number();
  for (; at + (kInFlight - 1) * stride < count; at += kInFlight * stride) {
    uint4 loaded[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) loaded[i] = vectors[at + i * stride];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) own = add_bytes(loaded[i], own);
  }
  for (; at < count; at += stride) own = add_bytes(vectors[at], own);

  __shared__ uint32_t block_sum;
  if (threadIdx.x == 0) block_sum = 0;
  __syncthreads();
  for (int distance = 16; distance > 0; distance /= 2) own += __shfl_down_sync(~0U, own, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&block_sum, own);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, block_sum);
}

// A column of blocks takes one image.
__device__ void count_image(const uint4* vectors, size_t image_vectors, uint32_t* table) {
  const uint4* image = vectors + blockIdx.x * image_vectors;
  for (size_t at = blockIdx.y * blockDim.x + threadIdx.x; at < image_vectors; at += gridDim.y * blockDim.x) {
    const uint4 vector = image[at];
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (int byte = 0; byte < 16; ++byte) atomicAdd(&table[words[byte / 4] >> (byte % 4 * 8) & 0xFF], 1U);
  }
}

__global__ void global_atomics_kernel(const uint4* vectors, size_t image_vectors, uint32_t* counts) {
  count_image(vectors, image_vectors, counts + size_t{blockIdx.x} * kBins);
}

__global__ void shared_atomics_kernel(const uint4* vectors, size_t image_vectors, uint32_t* counts) {
  static_assert(kThreads == kBins);
  __shared__ uint32_t table[kBins];
  table[threadIdx.x] = 0;
  __syncthreads();
  count_image(vectors, image_vectors, table);
  __syncthreads();
  atomicAdd(&counts[size_t{blockIdx.x} * kBins + threadIdx.x], table[threadIdx.x]);
}

__global__ void add_kernel(const float* a, const float* b, float* sum, size_t count) {
  const size_t at = thread_number();
  if (at < count) sum[at] = a[at] + b[at];
}

__global__ void __launch_bounds__(kTile* kTile)
    multiply_kernel(const float* a, const float* b, float* product, int m, int n, int k) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    b_tile[y][x] = column < n && first + y < k ? b[(first + y) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && column < n) product[row * n + column] = sum;
}

__global__ void copy_kernel(const uint32_t* from, uint32_t* to, size_t count) {
  const size_t at = thread_number();
  if (at < count) to[at] = from[at];
}

// The update is an argument, so that the compiler cannot fold its steps together.
__global__ void update_kernel(uint32_t* values, size_t count, unsigned times, Update update) {
  const size_t at = thread_number();
  if (at >= count) return;
  uint32_t value = values[at];
  for (unsigned i = 0; i < times; ++i) value = update(value);
  values[at] = value;
}

}  // namespace

void sum_bytes(const uint8_t* bytes, size_t count, uint32_t* sum, cudaStream_t stream) {
  constexpr int kBlockThreads = 512;
  static const int blocks = [] {
    int resident = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, sum_kernel, kBlockThreads, 0),
                "sizing a launch");
    return resident * cuda::attribute(cudaDevAttrMultiProcessorCount);
  }();
  sum_kernel<<<blocks, kBlockThreads, 0, stream>>>(reinterpret_cast<const uint4*>(bytes), count / 16, sum);
  cuda::check_launch();
}

void count_plainly(Atomics atomics, const uint8_t* pixels, size_t image_bytes, size_t images,
                   uint32_t* counts, cudaStream_t stream) {
  constexpr size_t kBlockBytes = 65536;
  const auto kernel = atomics == Atomics::global ? global_atomics_kernel : shared_atomics_kernel;
  kernel<<<dim3(images, blocks_for(image_bytes, kBlockBytes)), kThreads, 0, stream>>>(
      reinterpret_cast<const uint4*>(pixels), image_bytes / 16, counts);
  cuda::check_launch();
}

void add_vectors(const float* a, const float* b, float* sum, size_t count, cudaStream_t stream) {
  add_kernel<<<blocks_for(count, kThreads), kThreads, 0, stream>>>(a, b, sum, count);
  cuda::check_launch();
}

void multiply_matrices(const float* a, const float* b, float* product, int m, int n, int k,
                       cudaStream_t stream) {
  const dim3 grid(blocks_for(n, kTile), blocks_for(m, kTile));
  multiply_kernel<<<grid, dim3(kTile, kTile), 0, stream>>>(a, b, product, m, n, k);
  cuda::check_launch();
}

void copy_words(const uint32_t* from, uint32_t* to, size_t count, cudaStream_t stream) {
  copy_kernel<<<blocks_for(count, kThreads), kThreads, 0, stream>>>(from, to, count);
  cuda::check_launch();
}

void update_values(uint32_t* values, size_t count, unsigned times, cudaStream_t stream) {
  update_kernel<<<blocks_for(count, kThreads), kThreads, 0, stream>>>(values, count, times, Update{});
  cuda::check_launch();
}

}  // namespace histo::bench
