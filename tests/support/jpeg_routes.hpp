#pragma once

// One JPEG's counts by each of the two decoders.

#include <optional>

#include "core/histogram.hpp"
#include "io/byte_source.hpp"

namespace histo::test {

// Nothing if the file fails, or is counted only with a warning.
std::optional<ImageCounts> counts_by_libjpeg(Bytes file, ColorMode color);

// By the GPU decoder's code, on the host. Nothing if it leaves the file to the CPU.
std::optional<ImageCounts> counts_by_stages(Bytes file, ColorMode color);

}  // namespace histo::test
