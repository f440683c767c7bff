#include "count/wide_blocks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/samples.hpp"
#include "count/avx2.hpp"

namespace histo {
namespace {

using Doubles = double __attribute__((vector_size(16)));

// Independent running values, so that no addition waits for the one before it.
constexpr size_t kChains = 4;
constexpr size_t kStride = kChains * sizeof(Doubles) / sizeof(double);

template <typename Real>
Moments moments_one_by_one(std::span<const Real> values) {
  if (values.empty()) return {};
  Real low = values[0];
  Real high = values[0];
  Real sum = 0;  // about the first value, so that a constant block is exact
  for (const Real value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
    sum += value - values[0];
  }
  const Real shift = sum / static_cast<Real>(values.size());
  Real squares = 0;
  for (const Real value : values) squares += (value - values[0] - shift) * (value - values[0] - shift);
  return {values.size(), low, high, values[0] + static_cast<long double>(sum) / values.size(), squares};
}

double total(const std::array<Doubles, kChains>& chains) {
  Doubles sum{};
  for (const Doubles& chain : chains) sum += chain;
  return sum[0] + sum[1];
}

// The same steps, on a whole number of strides.
Moments moments_in_chains(std::span<const double> values) {
  const double first = values[0];
  const auto pair_at = [values](size_t at) { return Doubles{values[at], values[at + 1]}; };
  std::array<Doubles, kChains> sums{};
  std::array<Doubles, kChains> lows{};
  lows.fill(Doubles{first, first});
  std::array<Doubles, kChains> highs = lows;
  for (size_t at = 0; at < values.size(); at += kStride) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kChains; ++i) {
      const Doubles pair = pair_at(at + 2 * i);
      lows[i] = lows[i] < pair ? lows[i] : pair;
      highs[i] = highs[i] > pair ? highs[i] : pair;
      sums[i] += pair - first;
    }
  }
  const double shift = total(sums) / static_cast<double>(values.size());
  std::array<Doubles, kChains> squares{};
  for (size_t at = 0; at < values.size(); at += kStride) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kChains; ++i) {
      const Doubles deviations = pair_at(at + 2 * i) - first - shift;
      squares[i] += deviations * deviations;
    }
  }
  double low = first;
  double high = first;
  for (size_t i = 0; i < kChains; ++i) {
    low = std::min({low, lows[i][0], lows[i][1]});
    high = std::max({high, highs[i][0], highs[i][1]});
  }
  return {values.size(), low, high, first + static_cast<long double>(total(sums)) / values.size(),
          total(squares)};
}

}  // namespace

HISTO_ALSO_FOR_AVX2 bool all_finite_outside(std::span<const double> values, double low, double high) {
  int64_t faults = 0;
  for (const double value : values) faults += (value - value != 0) | ((value >= low) & (value <= high));
  return faults == 0;
}

HISTO_ALSO_FOR_AVX2 Moments moments_of(std::span<const double> values) {
  const size_t spare = values.size() % kStride;
  Moments moments = moments_one_by_one(values.last(spare));
  if (spare < values.size()) moments.merge(moments_in_chains(values.first(values.size() - spare)));
  return moments;
}

Moments moments_of(std::span<const long double> values) { return moments_one_by_one(values); }

HISTO_ALSO_FOR_AVX2 bool have_modest_magnitudes(Bytes values) {
  int64_t extremes = 0;
  for (size_t i = 0; i < values.size() / sizeof(double); ++i) {
    const double magnitude = std::abs(load_sample<double>(&values[i * sizeof(double)]));
    extremes += ((magnitude > 1e100) & (magnitude < INFINITY)) | ((magnitude < 1e-100) & (magnitude > 0));
  }
  return extremes == 0;
}

HISTO_ALSO_FOR_AVX2 void write_keys(PixelFormat format, std::span<const double> values, uint32_t* keys) {
  if (format.is_intensity()) {
    for (size_t i = 0; i < values.size(); ++i) keys[i] = intensity_key(values[i]);
  } else {
    for (size_t i = 0; i < values.size(); ++i) keys[i] = sketch_key(values[i]);
  }
}

void write_keys(PixelFormat format, std::span<const long double> values, uint32_t* keys) {
  for (const long double value : values) *keys++ = key_of(format, static_cast<double>(value));
}

}  // namespace histo
