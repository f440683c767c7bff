#pragma once

// Counts the migrations of managed memory through CUPTI, which is loaded only here and only if it is there.

#include <cstdint>

namespace histo::bench {

struct Migrations {
  uint64_t to_device = 0;
  uint64_t bytes_to_device = 0;
  uint64_t to_host = 0;
  uint64_t bytes_to_host = 0;
};

// Call before CUDA makes its context. Counting goes on until the process ends. Throws Skipped if CUPTI is
// missing or refuses.
void start_counting_migrations(int gpu);

// Those since the last call.
Migrations take_migrations();

}  // namespace histo::bench
