#pragma once

#include <cstddef>
#include <optional>

#include "io/byte_source.hpp"

namespace histo {

// Inflates a whole zlib stream and verifies its checksum. Returns how much of `into` was filled, or nothing
// if the stream is damaged, cut short or too long.
std::optional<size_t> inflate_whole(Bytes stream, std::span<uint8_t> into);

}  // namespace histo
