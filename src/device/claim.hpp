#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "count/counter.hpp"
#include "device/gpu_plan.hpp"
#include "device/table_shape.hpp"

namespace histo {

// What a batch has brought back.
struct BatchResults {
  std::vector<uint8_t> bytes;
  std::unique_ptr<char[]> packed;
};

// The results that a receipt waits for. Offsets are in its parcel's.
struct Claim {
  std::shared_ptr<Receipt> receipt;
  TableShape shape;
  std::optional<uint64_t> rejected;
  std::optional<uint64_t> counts;  // a shallow table, or the answers for a deep one; none if pooled
  uint64_t sums = 0;
  GpuTally tally;

  void deliver(const BatchResults& results, uint64_t parcel_results) const;
};

}  // namespace histo
