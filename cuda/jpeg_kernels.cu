// Runs the stages of src/jpeg with a thread block for a team.

#include "codec/jpeg/gpu/stages.hpp"
#include "cuda/capacity.hpp"
#include "cuda/jpeg_kernels.hpp"

namespace histo::cuda {
namespace {

constexpr uint32_t kWarpSize = 32;

template <typename T>
__device__ T shuffle_up(T value, uint32_t distance) {
  uint32_t words[sizeof(T) / sizeof(uint32_t)];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (uint32_t& word : words) word = __shfl_up_sync(~0U, word, distance);
  memcpy(&value, words, sizeof value);
  return value;
}

struct BlockTeam {
  template <typename Function>
  __device__ void each(Function function) const {
    function(threadIdx.x);
    __syncthreads();
  }

  template <typename Function>
  __device__ void one(Function function) const {
    if (threadIdx.x == 0) function();
  }

  template <typename Sum>
  __device__ void scan(Sum* items) const {
    Sum sum = items[threadIdx.x];
#pragma unroll
    for (uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
      const Sum before = shuffle_up(sum, distance);
      if (threadIdx.x % kWarpSize >= distance) sum = before + sum;
    }
    items[threadIdx.x] = sum;
    __syncthreads();
    for (uint32_t warp = threadIdx.x / kWarpSize; warp > 0; --warp) sum = items[warp * kWarpSize - 1] + sum;
    __syncthreads();
    items[threadIdx.x] = sum;
    __syncthreads();
  }

  __device__ bool any(bool flag) const { return __syncthreads_or(flag) != 0; }

  template <typename Count>
  __device__ Count add(Count& total, Count count) const {
    return atomicAdd(&total, count);
  }
};

// Four teams are as many as shared memory allows. The IDCT spills to fit, and is faster for it all the same.
template <typename Stage>
__global__ void __launch_bounds__(jpeg::kTeamSize, 4)
    run_stage(const Stage stage, const jpeg::Job* __restrict__ jobs, uint32_t job_count,
              const jpeg::Memory memory) {
  extern __shared__ uint4 shared[];
  jpeg::run_team(stage, BlockTeam{}, blockIdx.x, jobs, job_count, memory,
                 *reinterpret_cast<typename Stage::Shared*>(shared));
}

}  // namespace

void count_jpegs(const jpeg::Job* jobs, const jpeg::Plan& plan, const jpeg::Memory& memory,
                 cudaStream_t stream, StreamProfile& profile) {
  jpeg::for_each_stage(plan, [&](auto stage) {
    using Stage = decltype(stage);
    static_assert(sizeof(typename Stage::Shared) <= 64 << 10, "Turing's shared memory");
    allow_shared_bytes<run_stage<Stage>>();
    profile.step(Stage::kName, [&] {
      run_stage<<<plan.teams[Stage::kSplit], jpeg::kTeamSize, jpeg::shared_bytes<Stage>(plan), stream>>>(
          stage, jobs, plan.teams[jpeg::kImages], memory);
      check_launch();
    });
  });
}

}  // namespace histo::cuda
