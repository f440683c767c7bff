#pragma once

// Gives a share of a spec's decoded blocks.

#include <type_traits>

#include "codec/tiff/gpu/spec.hpp"
#include "count/gpu/color.hpp"

namespace histo::tiff {

// One sample of each pixel of a block.
template <typename Sample>
class SampleReader {
 public:
  SampleReader() = default;
  HISTO_SHARED SampleReader(const Spec& spec, const Memory& memory, uint32_t block, uint32_t sample)
      : rows_(spec.rows_of(memory, spec.planes > 1 ? sample * spec.blocks + block : block)),
        sample_(spec.planes > 1 ? 0 : sample),
        step_(spec.samples_in_pixel),
        width_(spec.block_width),
        swaps_bytes_(spec.swaps_bytes),
        has_planes_of_bytes_(spec.predictor == Predictor::floating_point) {}

  HISTO_SHARED uint32_t read(uint32_t pixel) const {
    using Bits = std::conditional_t<sizeof(Sample) == 4, uint32_t, Sample>;
    if (sizeof(Sample) == 4 && has_planes_of_bytes_) {
      const uint32_t in_row = width_ * step_;
      const uint8_t* byte = rows_ + pixel / width_ * 3 * in_row + pixel * step_ + sample_;
      return uint32_t{byte[0]} << 24 | uint32_t{byte[in_row]} << 16 | uint32_t{byte[2 * in_row]} << 8 |
             byte[3 * in_row];
    }
    const Bits value = reinterpret_cast<const Bits*>(rows_)[pixel * step_ + sample_];
    return swaps_bytes_ ? swapped(value) : value;
  }

 private:
  const uint8_t* rows_;
  uint32_t sample_;
  uint32_t step_;
  uint32_t width_;
  bool swaps_bytes_;
  bool has_planes_of_bytes_;
};

struct Rows : RowsOfAnySamples<Rows> {
  template <typename Sample, uint32_t kInPixel, typename Sink>
  HISTO_SHARED static void read_as(RowPixel<Sample, kInPixel> pixel, uint32_t thread, const Spec& spec,
                                   const RowShare& share, const Memory& memory, Sink& sink) {
    const uint32_t width = spec.block_width;
    const uint32_t block_pixels = width * spec.block_height;
    const uint32_t first = share.number * kPixelsInShare;
    const uint32_t end = lesser(first + kPixelsInShare, spec.stored_pixels());
    for (uint32_t next = first + thread; next < end;) {
      const uint32_t number = next / block_pixels;
      const uint32_t start = number * block_pixels;
      const Block block = spec.block(memory, number);
      SampleReader<Sample> readers[kInPixel];
      HISTO_UNROLL
      for (uint32_t s = 0; s < kInPixel; ++s) readers[s] = {spec, memory, number, share.first_sample + s};
      for (const uint32_t last = lesser(end, start + block.rows * width); next < last; next += kTeamSize) {
        const uint32_t at = next - start;
        if (block.columns != width && at % width >= block.columns) continue;
        const Spot spot{thread, block.x + at % width, block.y + at / width};
        if (!sink.wants(spot, 1)) continue;
        HISTO_UNROLL
        for (uint32_t s = 0; s < kInPixel; ++s) pixel.samples[s] = readers[s].read(at);
        sink.take(spot, pixel);
      }
      if (next >= end) break;
      // Past the rows that lie below the image.
      if (next < start + block_pixels) next += round_up(start + block_pixels - next, uint32_t{kTeamSize});
    }
  }
};

}  // namespace histo::tiff
