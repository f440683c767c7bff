#pragma once

#include <algorithm>
#include <vector>

#include "bench/harness/options.hpp"
#include "bench/harness/report.hpp"

namespace histo::bench {

constexpr size_t kKiB = size_t{1} << 10;
constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kGiB = size_t{1} << 30;

// What every section is given.
struct Context {
  const Options& options;
  const Machine& machine;

  bool has_gpu() const { return machine.gpu >= 0; }
  void require_gpu() const {
    if (!has_gpu()) throw Skipped(machine.cuda.why_none);
  }

  // `wanted`, or less where --max-bytes or the machine's memory demands it.
  size_t fit(size_t wanted) const {
    size_t most = std::min<size_t>(options.max_bytes, machine.memory_bytes / 6);
    if (has_gpu()) most = std::min<size_t>(most, machine.cuda.gpus[machine.gpu].memory_bytes / 6);
    return std::min(wanted, most);
  }

  // Sets the case's timing, and returns the medians of all that the trial's runs yield.
  Sample time(Case& timed, const Trial& trial) const {
    const Measurement measurement = measure(trial, options.repeats);
    timed.timing = measurement.timing;
    return measurement.medians;
  }
};

// `first`, `first * factor` and so on, ending with `last`.
inline std::vector<size_t> sweep(size_t first, size_t last, size_t factor) {
  std::vector<size_t> values;
  for (size_t value = first; value < last; value *= factor) values.push_back(value);
  values.push_back(last);
  return values;
}

}  // namespace histo::bench
