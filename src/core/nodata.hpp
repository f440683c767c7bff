#pragma once

#include "core/host_device.hpp"

namespace histo {

// GDAL's test of a float or a double against a nodata value: equal to about four steps of a float. Near the
// end of the range the sum overflows, so every value near that end matches, however the text was rounded.
template <typename Real>
HISTO_SHARED bool matches_nodata(Real value, Real nodata) {
  const Real difference = value < nodata ? nodata - value : value - nodata;
  const Real sum = value + nodata;
  return (value == nodata) | (difference < static_cast<Real>(0x1p-22) * (sum < 0 ? -sum : sum));
}

}  // namespace histo
