#pragma once

// The one measuring loop.

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

namespace histo::bench {

enum class Clock : uint8_t { host, device };

constexpr const char* name_of(Clock clock) { return clock == Clock::host ? "host" : "device"; }

// The seconds that one run took, and then any other figures that it yields.
using Sample = std::vector<double>;

struct Trial {
  Clock clock = Clock::host;
  std::function<Sample()> run;
  // Spoils the output after the warm-up, so that only a timed run can pass the check. A trial whose every
  // run starts a new output needs none.
  std::function<void()> spoil;
  std::function<bool()> is_right;
};

struct Timing {
  Clock clock = Clock::host;
  unsigned repeats = 0;
  double median = 0;
  double min = 0;
  double max = 0;
  double spread = 0;  // the interquartile range, as a share of the median
};

struct Measurement {
  Timing timing;
  Sample medians;
};

// Warms up, repeats and checks; throws Error for a wrong result. With `repeats` of 0, a slow trial is run
// three times and a quick one up to 201.
Measurement measure(const Trial& trial, unsigned repeats);

inline double host_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <typename Work>
double host_seconds(const Work& work) {
  const double start = host_now();
  work();
  return host_now() - start;
}

}  // namespace histo::bench
