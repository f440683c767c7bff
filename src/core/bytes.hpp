#pragma once

#include <cstdint>
#include <span>

namespace histo {

using Bytes = std::span<const uint8_t>;

}  // namespace histo
