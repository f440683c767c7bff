// Runs any GPU decoder's stages, with a thread block for a team.

#include "codec/gpu_stages.hpp"
#include "cuda/capacity.hpp"
#include "cuda/kernels.hpp"

namespace histo::cuda {
namespace {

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
  template <typename T>
  struct Local {
    T value;
    __device__ T& operator[](uint32_t /*thread*/) { return value; }
  };

  template <typename Function>
  __device__ void each(Function function) const {
    function(threadIdx.x);
    __syncthreads();
  }

  template <typename Function>
  __device__ void each_in_warp(Function function) const {
    function(threadIdx.x);
    __syncwarp();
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

  __device__ void lower(uint32_t& least, uint32_t value) const { atomicMin(&least, value); }
  __device__ uint32_t claim(uint32_t& word, uint32_t was, uint32_t now) const {
    return atomicCAS(&word, was, now);
  }
};

// Four teams are as many as the shared memory of most stages allows. JPEG's are hardly faster with more.
template <typename Spec, typename Stage>
__global__ void __launch_bounds__(kThreadsOf<Stage>, 4 * kTeamSize / kThreadsOf<Stage>)
    run_stage(const Stage stage, const BatchSpecs batch) {
  extern __shared__ uint4 shared[];
  run_team<Spec>(stage, BlockTeam{}, blockIdx.x, batch, *reinterpret_cast<typename Stage::Shared*>(shared));
}

struct Launcher {
  const Workload& workload;
  const BatchSpecs& batch;
  cudaStream_t stream;
  StreamProfile& profile;

  template <typename Spec, typename Stage>
  void run(const Stage& stage) const {
    static_assert(sizeof(typename Stage::Shared) <= 64 << 10, "Turing's shared memory");
    profile.step(Stage::kName, [&] {
      const size_t bytes = shared_bytes<Stage>(workload.demand);
      run_stage<Spec><<<workload.teams[Stage::kSplit], kThreadsOf<Stage>, bytes, stream>>>(stage, batch);
      check_launch();
    });
  }
};

}  // namespace

void load_stage_kernels() {
  for_each_stage([](auto spec, auto stage) {
    allow_shared_bytes<run_stage<typename decltype(spec)::type, decltype(stage)>>();
  });
}

void run_stages(const Workload& workload, const BatchSpecs& batch, cudaStream_t stream,
                StreamProfile& profile) {
  for_each_stage(workload, Launcher{workload, batch, stream, profile});
}

}  // namespace histo::cuda
