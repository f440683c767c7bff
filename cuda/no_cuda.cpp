// What a build without the CUDA toolkit links in place of the rest of this folder.

#include "device/gpu_info.hpp"

namespace histo {

GpuInventory find_gpus() { return {.why_none = "histo was built without CUDA"}; }

}  // namespace histo
