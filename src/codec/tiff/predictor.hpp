#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace histo {

// Both undo a predictor on one aligned row of `channels` interleaved samples, and leave it in the host's
// byte order.
void undo_horizontal_predictor(std::span<uint8_t> row, size_t sample_bytes, size_t channels, bool swap_bytes);
void undo_float_predictor(std::span<uint8_t> row, size_t sample_bytes, size_t channels,
                          std::vector<uint8_t>& scratch);

}  // namespace histo
