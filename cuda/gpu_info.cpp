#include "device/gpu_info.hpp"

#include "core/error.hpp"
#include "cuda/runtime.hpp"

namespace histo {
namespace {

std::string version_text(int version) {
  return version == 0 ? "" : std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace

GpuInventory find_gpus() {
  int driver_version = 0;
  cuda::check(cudaDriverGetVersion(&driver_version), "asking for the driver's version");
  GpuInventory inventory{.runtime_version = version_text(CUDART_VERSION),
                         .driver_version = version_text(driver_version)};
  int count = 0;
  try {
    count = cuda::count_gpus();
  } catch (const DeviceError& error) {
    inventory.why_none = error.what();
  }
  for (int number = 0; number < count; ++number) {
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, number), "asking about a GPU");
    inventory.gpus.push_back({number, properties.name, properties.major, properties.minor,
                              properties.multiProcessorCount, properties.totalGlobalMem});
  }
  return inventory;
}

}  // namespace histo
