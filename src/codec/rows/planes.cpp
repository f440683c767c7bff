#include "codec/rows/planes.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace histo {
namespace {

constexpr size_t kRunPixels = 512;

template <size_t kSampleBytes>
void scatter(const uint8_t* from, size_t pixels, size_t pixel_bytes, uint8_t* into) {
#pragma GCC unroll 8
  for (size_t i = 0; i < pixels; ++i)
    std::memcpy(into + i * pixel_bytes, from + i * kSampleBytes, kSampleBytes);
}

}  // namespace

void unpack_planes(const StoredPixels& stored, std::span<const uint8_t* const> planes, size_t pixels,
                   BandWriter& out) {
  const size_t sample_bytes = stored.format.sample_bytes();
  const size_t pixel_bytes = sample_bytes * planes.size();
  const auto scatter_narrow = sample_bytes == 1 ? scatter<1> : scatter<2>;
  const auto scatter_wide = sample_bytes == 4 ? scatter<4> : scatter<8>;
  const auto scatter_samples = sample_bytes <= 2 ? scatter_narrow : scatter_wide;

  StoredPixels plane{stored.format, stored.bits, stored.swap_bytes, false, stored.scale};
  plane.format.channels = 1;
  alignas(uint64_t) std::array<uint8_t, kRunPixels * sizeof(uint64_t)> unpacked;
  const size_t step = stored.whole_byte_pixels();
  for (size_t done = 0; done < pixels;) {
    const auto room = out.room(step * pixel_bytes);
    const size_t count = std::min({pixels - done, kRunPixels, room.size() / (step * pixel_bytes) * step});
    for (size_t p = 0; p < planes.size(); ++p) {
      const uint8_t* from = planes[p] + done * stored.bits / 8;
      plane.invert_first_channel = stored.invert_first_channel && p == 0;
      if (!plane.is_plain()) {
        plane.unpack(from, count, unpacked.data());
        from = unpacked.data();
      }
      scatter_samples(from, count, pixel_bytes, room.data() + p * sample_bytes);
    }
    out.advance(count * pixel_bytes);
    done += count;
  }
}

}  // namespace histo
