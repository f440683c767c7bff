#pragma once

// Sums of 32-bit floats and of their squares, on the host and on a GPU. They carry about 100 bits, so the
// order of the samples does not show in the moments that are rounded from them.

#include <cstdint>

#include "core/host_device.hpp"

namespace histo {

struct Moments;

// A sum and, beside it, what rounding has taken from it.
struct CompensatedSum {
  double high;
  double low;

  HISTO_SHARED void add(double value) {
    const double sum = high + value;
    const double taken = sum - high;
    low += (high - (sum - taken)) + (value - taken);
    high = sum;
  }
  HISTO_SHARED void add(const CompensatedSum& other) {
    add(other.high);
    low += other.low;
  }
};

// Starts as zeros.
struct FloatSums {
  CompensatedSum values;
  CompensatedSum squares;
  uint64_t count;
  uint64_t ignored;
  float min;
  float max;

  HISTO_SHARED void add(float value) {
    min = count == 0 ? value : lesser(min, value);
    max = count == 0 ? value : greater(max, value);
    ++count;
    const double wide = value;
    values.add(wide);
    squares.add(wide * wide);  // exact
  }

  HISTO_SHARED FloatSums operator+(const FloatSums& other) const {
    FloatSums sum = count != 0 ? *this : other;
    sum.ignored = ignored + other.ignored;
    if (count == 0 || other.count == 0) return sum;
    sum.values.add(other.values);
    sum.squares.add(other.squares);
    sum.count += other.count;
    sum.min = lesser(min, other.min);
    sum.max = greater(max, other.max);
    return sum;
  }

  Moments moments() const;
};

}  // namespace histo
