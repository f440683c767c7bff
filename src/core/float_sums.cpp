#include "core/float_sums.hpp"

#include <cmath>

#include "core/histogram.hpp"

namespace histo {
namespace {

void add_product(CompensatedSum& sum, double a, double b) {
  const double product = a * b;
  sum.add(product);
  sum.add(std::fma(a, b, -product));
}

long double rounded(const CompensatedSum& sum) { return static_cast<long double>(sum.high) + sum.low; }

}  // namespace

Moments FloatSums::moments() const {
  if (count == 0) return {};
  const auto n = static_cast<double>(count);
  // Deviations are taken about a float near the mean, whose products with the sums lose nothing.
  const double centre = static_cast<float>(rounded(values) / n);
  CompensatedSum shift = values;
  add_product(shift, -centre, n);
  CompensatedSum deviations = squares;
  add_product(deviations, -2 * centre, values.high);
  add_product(deviations, -2 * centre, values.low);
  add_product(deviations, centre * centre, n);
  const long double spread = rounded(deviations) - rounded(shift) * rounded(shift) / n;
  return {count, min + 0.0L, max + 0.0L, rounded(values) / n, min == max ? 0 : greater(spread, 0.0L)};
}

}  // namespace histo
