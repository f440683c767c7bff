#pragma once

#include <string>
#include <vector>

#include "core/skipped_kinds.hpp"

namespace histo {

// A line for each kind of skipped file that may hold images, with the way to count them.
std::vector<std::string> skipped_advice(const SkippedKinds& kinds);

}  // namespace histo
