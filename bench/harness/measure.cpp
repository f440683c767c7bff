#include "bench/harness/measure.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace histo::bench {
namespace {

constexpr double kSlowRunSeconds = 0.04;
constexpr unsigned kSlowRepeats = 3;
constexpr unsigned kLeastRepeats = 7;
constexpr unsigned kMostRepeats = 201;
// Long enough to even out interrupts, and short enough for several hundred cases a minute.
constexpr double kSecondsACase = 0.025;

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * (sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + (position - below) * (sorted[above] - sorted[below]);
}

std::vector<double> sorted_column(const std::vector<Sample>& samples, size_t column) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(sample.at(column));
  std::ranges::sort(values);
  return values;
}

bool is_enough(size_t runs, double seconds) {
  if (runs >= kSlowRepeats && seconds >= runs * kSlowRunSeconds) return true;
  return runs >= kMostRepeats || (runs >= kLeastRepeats && seconds >= kSecondsACase);
}

}  // namespace

Measurement measure(const Trial& trial, unsigned repeats) {
  trial.run();
  if (trial.spoil) trial.spoil();
  std::vector<Sample> samples;
  const double start = host_now();
  do {
    samples.push_back(trial.run());
  } while (repeats != 0 ? samples.size() < repeats : !is_enough(samples.size(), host_now() - start));
  if (!trial.is_right()) throw Error("the result is wrong");

  Measurement measurement;
  for (size_t column = 0; column < samples.front().size(); ++column) {
    measurement.medians.push_back(quantile(sorted_column(samples, column), 0.5));
  }
  const std::vector<double> seconds = sorted_column(samples, 0);
  const double median = measurement.medians.front();
  measurement.timing = {
      .clock = trial.clock,
      .repeats = static_cast<unsigned>(samples.size()),
      .median = median,
      .min = seconds.front(),
      .max = seconds.back(),
      .spread = median > 0 ? (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / median : 0};
  return measurement;
}

}  // namespace histo::bench
