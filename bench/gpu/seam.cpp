#include "bench/gpu/seam.hpp"

#include <fmt/format.h>

#include <sstream>

#include "bench/gpu/counting.hpp"
#include "bench/gpu/kernels.hpp"
#include "bench/harness/child_process.hpp"
#include "bench/harness/report.hpp"
#include "core/error.hpp"

namespace histo::bench {
namespace {

bool first_kernel_is_right() {
  constexpr uint32_t kSeed = 7;
  const DeviceBuffer<uint32_t> value(1);
  value.write(&kSeed);
  update_values(value.get(), 1, 1, nullptr);
  return value.read().front() == Update{}(kSeed);
}

// Sends whether the kernel was right, and the times at which the steps began. The host's clock is the same
// in every process.
void live_once(int gpu, const SendLine& send) {
  const double driver = host_now();
  int gpus = 0;
  cuda::check(cudaGetDeviceCount(&gpus), "starting the driver");
  const double context = host_now();
  use_gpu(gpu);
  const double kernel = host_now();
  const bool right = first_kernel_is_right();
  send(fmt::format("{:d} {} {} {} {}", right, driver, context, kernel, host_now()));
  cuda::check(cudaDeviceReset(), "ending the context");
}

template <typename Allocate>
std::function<void*(size_t)> checked(Allocate allocate) {
  return [allocate](size_t bytes) {
    void* block = nullptr;
    cuda::check(allocate(&block, bytes), "allocating");
    return block;
  };
}

// By default a pool returns its memory at every synchronisation, and so pools nothing.
void keep_pooled_memory() {
  if (cuda::attribute(cudaDevAttrMemoryPoolsSupported) == 0) throw Skipped("this GPU has no memory pools");
  int gpu = 0;
  cudaMemPool_t pool = nullptr;
  uint64_t threshold = UINT64_MAX;
  cuda::check(cudaGetDevice(&gpu), "asking for the current GPU");
  cuda::check(cudaDeviceGetDefaultMemPool(&pool, gpu), "asking for the memory pool");
  cuda::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold),
              "setting up the pool");
}

}  // namespace

void use_gpu(int number) {
  cuda::check(cudaSetDevice(number), "choosing the GPU");
  cuda::check(cudaFree(nullptr), "starting");
}

HostBytes pinned_bytes(size_t count) { return cuda::make_pinned_array<uint8_t>(count); }

Trial plain_upload_trial(Bytes bytes) {
  const auto device = std::make_shared<DeviceBuffer<uint8_t>>(bytes.size());
  const auto copy = [=] {
    cuda::check(cudaMemcpy(device->get(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "copying");
    wait_for(nullptr);
  };
  return {.run = [=] { return Sample{host_seconds(copy)}; },
          .spoil = [=] { device->spoil(); },
          .is_right = [=] { return device_holds(device->get(), bytes); }};
}

Trial resident_count_trial(const Dataset& dataset) {
  struct State {
    ResidentDataset resident;
    Histogrammer histogrammer{resident.shape(), Tables::one_for_all};
    DeviceBuffer<uint32_t> counts{histogrammer.counters()};
    cuda::PinnedArray<uint32_t> result = cuda::make_pinned_array<uint32_t>(histogrammer.counters());
    cuda::Stream stream = cuda::make_stream();

    explicit State(const Dataset& images) : resident(images) {}

    std::span<uint32_t> totals() const { return {result.get(), histogrammer.counters()}; }

    void count() const {
      counts.clear_async(stream.get());
      histogrammer.count(resident.pixels(), counts.get(), stream.get());
      copy_async(result.get(), counts.get(), counts.bytes(), cudaMemcpyDeviceToHost, stream.get());
      wait_for(stream.get());
    }
  };
  const auto state = std::make_shared<State>(dataset);
  return {.run = [=] { return Sample{host_seconds([&] { state->count(); })}; },
          .spoil = [=] { std::ranges::fill(state->totals(), 0); },
          .is_right = [=] { return state->resident.dataset().has_totals(state->totals()); }};
}

Trial cuda_life_trial(int gpu) {
  const auto right = std::make_shared<bool>(false);
  const auto run = [=] {
    double driver = 0;
    double context = 0;
    double kernel = 0;
    double tear_down = 0;
    const std::string fault =
        run_in_child([&](const SendLine& send) { live_once(gpu, send); },
                     [&](const std::string& line) {
                       std::istringstream(line) >> *right >> driver >> context >> kernel >> tear_down;
                     });
    if (!fault.empty()) throw DeviceError(fault);
    return Sample{tear_down - driver, context - driver, kernel - context, tear_down - kernel,
                  host_now() - tear_down};
  };
  return {.run = run, .is_right = [=] { return *right; }};
}

Allocator cuda_allocator(CudaMemory memory) {
  Allocator allocator{.release = [](void* block) { cuda::check(cudaFree(block), "freeing"); },
                      .finish = [] {},
                      .copy = copy_now};
  switch (memory) {
    case CudaMemory::device:
      allocator.allocate = checked([](void** block, size_t bytes) { return cudaMalloc(block, bytes); });
      break;
    case CudaMemory::pinned:
      allocator.allocate = checked([](void** block, size_t bytes) { return cudaMallocHost(block, bytes); });
      allocator.release = [](void* block) { cuda::check(cudaFreeHost(block), "freeing"); };
      break;
    case CudaMemory::managed:
      if (cuda::attribute(cudaDevAttrManagedMemory) == 0) throw Skipped("this GPU has no managed memory");
      allocator.allocate =
          checked([](void** block, size_t bytes) { return cudaMallocManaged(block, bytes); });
      break;
    case CudaMemory::pooled:
      keep_pooled_memory();
      allocator.allocate = checked(
          [](void** block, size_t bytes) { return cudaMallocAsync(block, bytes, cudaStreamPerThread); });
      allocator.release = [](void* block) {
        cuda::check(cudaFreeAsync(block, cudaStreamPerThread), "freeing");
      };
      allocator.finish = [] { wait_for(cudaStreamPerThread); };
      break;
  }
  return allocator;
}

}  // namespace histo::bench
