#pragma once

// Owners of CUDA resources, and the one path by which a CUDA failure becomes a DeviceError.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <new>

namespace histo::cuda {

// `action` completes "CUDA failed while ...".
void check(cudaError_t status, const char* action);
// Call after each kernel launch.
inline void check_launch() { check(cudaGetLastError(), "launching a kernel"); }

// At least one: throws DeviceError, whose message is the reason alone, if there is none.
int count_gpus();

int attribute(cudaDeviceAttr which);  // of the current device

// Makes a GPU this thread's current one, and gives the thread back what it had: a caller's own CUDA code
// must not find itself on another GPU.
class DeviceScope {
 public:
  explicit DeviceScope(int number);
  // For destructors, which cannot report.
  DeviceScope(int number, std::nothrow_t);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  void* previous_ = nullptr;  // a CUcontext
};

// A destructor cannot report; a fault shows again at the next checked call.
template <auto Release>
struct Releaser {
  template <typename Handle>
  void operator()(Handle handle) const {
    Release(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;
template <typename T>
using DeviceArray = std::unique_ptr<T[], Releaser<cudaFree>>;
template <typename T>
using PinnedArray = std::unique_ptr<T[], Releaser<cudaFreeHost>>;

Stream make_stream(unsigned flags = cudaStreamNonBlocking);
Event make_event(unsigned flags = cudaEventDefault);

// Both events have happened.
double seconds_between(cudaEvent_t start, cudaEvent_t end);

// The contents are not initialised.
template <typename T>
DeviceArray<T> make_device_array(size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocating device memory");
  return DeviceArray<T>(static_cast<T*>(memory));
}

template <typename T>
PinnedArray<T> make_pinned_array(size_t count, unsigned flags = cudaHostAllocDefault) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, count * sizeof(T), flags), "allocating pinned memory");
  return PinnedArray<T>(static_cast<T*>(memory));
}

}  // namespace histo::cuda
