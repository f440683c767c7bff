#pragma once

// One file's counts by each of its format's two decoders.

#include <optional>

#include "core/bytes.hpp"
#include "core/histogram.hpp"

namespace histo::test {

// Nothing if the file fails, or is counted only with a warning.
std::optional<ImageCounts> counts_by_cpu(Bytes file, const CountOptions& options = {});

// By the GPU decoder's code, on the host. Nothing if it leaves the file to the CPU, or warns.
std::optional<ImageCounts> counts_by_stages(Bytes file, const CountOptions& options = {});

// Equal, with float moments to 12 digits.
bool agree(const ImageCounts& a, const ImageCounts& b);

}  // namespace histo::test
