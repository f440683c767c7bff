#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "core/run_options.hpp"

namespace histo::bench {

struct Options {
  static constexpr size_t kLeastMaxBytes = size_t{1} << 20;
  static constexpr size_t kMostMatrixSide = 16384;
  static constexpr size_t kMostSegments = 65536;

  std::vector<std::string> names;   // experiments, or "experiment/section"; none means all
  std::vector<std::string> images;  // files, folders and archives
  DeviceChoice device = DeviceChoice::automatic;
  int gpu = 0;
  size_t max_bytes = size_t{4} << 30;              // of any generated input
  unsigned repeats = 0;                            // 0 leaves it to the measuring loop
  std::array<size_t, 3> matrix{1024, 1024, 1024};  // M x K times K x N, as M, N, K
  size_t length = 0;                               // of the streamed vectors; 0 takes the default
  size_t segment = 0;                              // 0 sweeps
};

}  // namespace histo::bench
