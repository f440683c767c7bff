#pragma once

#include <optional>
#include <span>
#include <string>

namespace histo {

// A sentence on the first of the paths that is another one again, or lies within one.
std::optional<std::string> overlap_among(std::span<const std::string> paths, bool is_nested);

}  // namespace histo
