#include "analysis/distance.hpp"

#include <algorithm>
#include <cmath>

namespace histo {
namespace {

double total_of(const Distribution& distribution) {
  uint64_t total = 0;
  for (const Mass& mass : distribution) total += mass.count;
  return static_cast<double>(total);
}

// One value that either side has.
struct Step {
  double value;
  double share_a;
  double share_b;
  double lead;  // of a's cumulative share over b's, this value included
};

template <typename Visit>
void walk(const Distribution& a, const Distribution& b, const Visit& visit) {
  const double total_a = total_of(a);
  const double total_b = total_of(b);
  uint64_t seen_a = 0;
  uint64_t seen_b = 0;
  for (auto in_a = a.begin(), in_b = b.begin(); in_a != a.end() || in_b != b.end();) {
    const bool a_is_next = in_b == b.end() || (in_a != a.end() && in_a->value < in_b->value);
    const double value = a_is_next ? in_a->value : in_b->value;
    uint64_t here_a = 0;
    uint64_t here_b = 0;
    while (in_a != a.end() && !(in_a->value > value)) here_a += (in_a++)->count;
    while (in_b != b.end() && !(in_b->value > value)) here_b += (in_b++)->count;
    seen_a += here_a;
    seen_b += here_b;
    visit(Step{value, here_a / total_a, here_b / total_b, seen_a / total_a - seen_b / total_b});
  }
}

Distribution binned(Distribution distribution, long double low, long double high, uint32_t bins) {
  for (Mass& mass : distribution) {
    const long double bin = high > low ? std::floor((mass.value - low) * bins / (high - low)) : 0;
    mass.value = std::min(static_cast<double>(bin), bins - 1.0);
  }
  return distribution;
}

}  // namespace

Distribution distribution_of(PixelFormat format, const Histogram& histogram) {
  Distribution distribution;
  for (const Bin& bin : histogram) distribution.push_back({value_of(format, bin.key), bin.count});
  return distribution;
}

Distribution distribution_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  Distribution distribution;
  for (const double sample : samples) {
    if (distribution.empty() || distribution.back().value != sample) distribution.push_back({sample, 0});
    ++distribution.back().count;
  }
  return distribution;
}

double wasserstein(const Distribution& a, const Distribution& b) {
  long double area = 0;
  Step previous{};
  walk(a, b, [&](const Step& step) {
    area += std::abs(previous.lead) * (static_cast<long double>(step.value) - previous.value);
    previous = step;
  });
  return static_cast<double>(area);
}

double kolmogorov_smirnov(const Distribution& a, const Distribution& b) {
  double largest = 0;
  walk(a, b, [&](const Step& step) { largest = std::max(largest, std::abs(step.lead)); });
  return largest;
}

double jensen_shannon(const Distribution& a, const Distribution& b) {
  double divergence = 0;
  walk(a, b, [&](const Step& step) {
    const double middle = (step.share_a + step.share_b) / 2;
    for (const double share : {step.share_a, step.share_b}) {
      if (share > 0) divergence += share * std::log2(share / middle) / 2;
    }
  });
  return std::sqrt(std::clamp(divergence, 0.0, 1.0));
}

double jensen_shannon(const Distribution& a, const Distribution& b, uint32_t bins) {
  const double low = std::min(a.front().value, b.front().value);
  const double high = std::max(a.back().value, b.back().value);
  return jensen_shannon(binned(a, low, high, bins), binned(b, low, high, bins));
}

}  // namespace histo
