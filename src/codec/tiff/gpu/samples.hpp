#pragma once

// Reads one counted channel of one share of a job's decoded pixels.

#include "codec/tiff/gpu/job.hpp"

namespace histo::tiff {

// Neighbouring teams take the channels of the same pixels, which then come from memory once.
template <typename Sample>
class ChannelReader {
 public:
  HISTO_SHARED ChannelReader(const Job& job, const Memory& memory, uint32_t share)
      : job_(job),
        memory_(memory),
        channel_(share % job.map.counted.channels),
        first_(share / job.map.counted.channels * kPixelsInShare) {}

  HISTO_SHARED uint32_t channel() const { return channel_; }

  // Calls visit(sample) for this thread's pixels inside the image.
  template <typename Visit>
  HISTO_SHARED void for_each(uint32_t thread, Visit visit) const {
    const uint32_t width = job_.block_width;
    const uint32_t block_pixels = width * job_.block_height;
    const uint32_t end = lesser(first_ + kPixelsInShare, job_.stored_pixels());
    const bool is_luma = job_.map.rule == ChannelMap::Rule::luma;
    for (uint32_t pixel = first_ + thread; pixel < end;) {
      const uint32_t number = pixel / block_pixels;
      const uint32_t start = number * block_pixels;
      const Block block = job_.block(memory_, number);
      const Plane own = plane_of(number, job_.map.sample_for(channel_));
      const Plane green = is_luma ? plane_of(number, 1) : own;
      const Plane blue = is_luma ? plane_of(number, 2) : own;
      for (const uint32_t last = lesser(end, start + block.rows * width); pixel < last; pixel += kTeamSize) {
        const uint32_t at = pixel - start;
        if (block.columns != width && at % width >= block.columns) continue;
        visit(is_luma ? luma_of(own.read(at), green.read(at), blue.read(at)) : own.read(at));
      }
      if (pixel >= end) break;
      // Past the rows that lie below the image.
      if (pixel < start + block_pixels) pixel += round_up(start + block_pixels - pixel, uint32_t{kTeamSize});
    }
  }

 private:
  // One sample of each pixel of a block.
  struct Plane {
    const uint8_t* rows;
    uint32_t sample;
    uint32_t step;
    uint32_t width;
    bool swaps_bytes;
    bool has_planes_of_bytes;

    HISTO_SHARED uint32_t read(uint32_t pixel) const {
      if (sizeof(Sample) == 4 && has_planes_of_bytes) {
        const uint32_t in_row = width * step;
        const uint8_t* byte = rows + pixel / width * 3 * in_row + pixel * step + sample;
        return uint32_t{byte[0]} << 24 | uint32_t{byte[in_row]} << 16 | uint32_t{byte[2 * in_row]} << 8 |
               byte[3 * in_row];
      }
      const Sample value = reinterpret_cast<const Sample*>(rows)[pixel * step + sample];
      return swaps_bytes ? swapped(value) : value;
    }
  };

  HISTO_SHARED Plane plane_of(uint32_t number, uint32_t sample) const {
    const bool is_planar = job_.planes > 1;
    return {job_.rows_of(memory_, is_planar ? sample * job_.blocks + number : number),
            is_planar ? 0 : sample,
            job_.samples_in_pixel,
            job_.block_width,
            job_.swaps_bytes,
            job_.predictor == Predictor::floating_point};
  }

  const Job& job_;
  const Memory& memory_;
  uint32_t channel_;
  uint32_t first_;
};

}  // namespace histo::tiff
