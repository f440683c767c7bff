#include "cuda/runtime.hpp"

#include <dlfcn.h>

#include <string>

#include "device/device.hpp"

namespace histo::cuda {
namespace {

// The driver's contexts and not the runtime's device numbers: a thread without a GPU seems to have number 0,
// and going back to that would start it.
struct ContextCalls {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*get)(void**) = driver ? reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent")) : nullptr;
  int (*set)(void*) = driver ? reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxSetCurrent")) : nullptr;
};

const ContextCalls& context_calls() {
  static const ContextCalls calls;
  return calls;
}

}  // namespace

DeviceScope::DeviceScope(int number) {
  if (context_calls().get != nullptr) context_calls().get(&previous_);
  check(cudaSetDevice(number), "choosing a GPU");
}

DeviceScope::DeviceScope(int number, std::nothrow_t) {
  if (context_calls().get != nullptr) context_calls().get(&previous_);
  cudaSetDevice(number);
}

DeviceScope::~DeviceScope() {
  if (context_calls().set != nullptr) context_calls().set(previous_);
}

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would be blamed for it
  throw DeviceError(std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status));
}

int count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) throw NoGpu("no NVIDIA driver is installed");
  if (status == cudaErrorNoDevice) throw NoGpu(cudaGetErrorString(status));
  throw DeviceError(cudaGetErrorString(status));
}

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "asking for the current GPU");
  check(cudaDeviceGetAttribute(&value, which, device), "asking about the GPU");
  return value;
}

Stream make_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "creating a stream");
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

double seconds_between(cudaEvent_t start, cudaEvent_t end) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end), "reading a timer");
  return milliseconds / 1e3;
}

}  // namespace histo::cuda
