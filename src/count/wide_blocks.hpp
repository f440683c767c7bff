#pragma once

// The arithmetic on a block of one channel's wide samples. It is vectorised for doubles.

#include <span>

#include "core/bytes.hpp"
#include "core/histogram.hpp"

namespace histo {

// Whether all are finite and none lies from `low` to `high`.
bool all_finite_outside(std::span<const double> values, double low, double high);

// Of finite values. Two passes over a block are cheap and do not cancel.
Moments moments_of(std::span<const double> values);
Moments moments_of(std::span<const long double> values);

// Whether doubles hold the squares of these doubles, where they are finite.
bool have_modest_magnitudes(Bytes values);

void write_keys(PixelFormat format, std::span<const double> values, uint32_t* keys);
void write_keys(PixelFormat format, std::span<const long double> values, uint32_t* keys);

}  // namespace histo
