#pragma once

#include <cstdint>
#include <vector>

#include "core/histogram.hpp"

namespace histo {

struct Mass {
  double value = 0;
  uint64_t count = 0;
};

// By rising value, and not empty.
using Distribution = std::vector<Mass>;

Distribution distribution_of(PixelFormat format, const Histogram& histogram);
Distribution distribution_of(std::vector<double> samples);

// As scipy.stats.wasserstein_distance, in the values' units.
double wasserstein(const Distribution& a, const Distribution& b);
// The statistic of scipy.stats.ks_2samp.
double kolmogorov_smirnov(const Distribution& a, const Distribution& b);
// As scipy.spatial.distance.jensenshannon with base=2, so from 0 to 1. Each value is a category.
double jensen_shannon(const Distribution& a, const Distribution& b);
// The same over even bins from the lowest value of both to the highest, for values that seldom repeat.
double jensen_shannon(const Distribution& a, const Distribution& b, uint32_t bins);

}  // namespace histo
