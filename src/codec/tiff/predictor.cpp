#include "codec/tiff/predictor.hpp"

#include <array>
#include <bit>

#include "codec/rows/stored_pixels.hpp"

namespace histo {
namespace {

// With the channels known, the running sums stay in registers.
template <size_t kChannels, typename Sample>
void accumulate(Sample* samples, size_t count) {
  std::array<Sample, kChannels> sums{};
  for (size_t i = 0; i < count; i += kChannels) {
#pragma GCC unroll 4
    for (size_t c = 0; c < kChannels; ++c) samples[i + c] = sums[c] += samples[i + c];
  }
}

template <typename Sample>
void accumulate(std::span<uint8_t> row, size_t channels) {
  auto* samples = reinterpret_cast<Sample*>(row.data());
  const size_t count = row.size() / sizeof(Sample);
  if (channels == 1) return accumulate<1>(samples, count);
  if (channels == 3) return accumulate<3>(samples, count);
  if (channels == 4) return accumulate<4>(samples, count);
  for (size_t i = channels; i < count; ++i) samples[i] += samples[i - channels];
}

}  // namespace

void undo_horizontal_predictor(std::span<uint8_t> row, size_t sample_bytes, size_t channels,
                               bool swap_bytes) {
  if (swap_bytes) swap_samples(row.data(), row.size() / sample_bytes, sample_bytes);
  if (sample_bytes == 1) return accumulate<uint8_t>(row, channels);
  if (sample_bytes == 2) return accumulate<uint16_t>(row, channels);
  if (sample_bytes == 4) return accumulate<uint32_t>(row, channels);
  accumulate<uint64_t>(row, channels);
}

// The row holds the differences of every sample's highest byte, then those of the next, and so on.
void undo_float_predictor(std::span<uint8_t> row, size_t sample_bytes, size_t channels,
                          std::vector<uint8_t>& scratch) {
  scratch.assign(row.begin(), row.end());
  accumulate<uint8_t>(scratch, channels);
  const size_t count = row.size() / sample_bytes;
  for (size_t byte = 0; byte < sample_bytes; ++byte) {
    const uint8_t* from = scratch.data() + byte * count;
    uint8_t* into =
        row.data() + (std::endian::native == std::endian::little ? sample_bytes - 1 - byte : byte);
    for (size_t i = 0; i < count; ++i) into[i * sample_bytes] = from[i];
  }
}

}  // namespace histo
