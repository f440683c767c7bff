#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace histo {

struct GpuInfo {
  int number = 0;
  std::string name;
  int compute_major = 0;
  int compute_minor = 0;
  int multiprocessors = 0;
  uint64_t memory_bytes = 0;
};

struct GpuInventory {
  std::vector<GpuInfo> gpus;
  std::string why_none;         // set when `gpus` is empty
  std::string runtime_version;  // empty in a build without CUDA
  std::string driver_version;   // empty without a driver
};

// Defined in cuda/. Starts the driver, which takes a moment.
GpuInventory find_gpus();

}  // namespace histo
