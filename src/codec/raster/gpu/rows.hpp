#pragma once

// Gives a share of a spec's pixels in the order in which they are stored, and so without their places.

#include <type_traits>

#include "codec/raster/gpu/spec.hpp"
#include "count/gpu/color.hpp"

namespace histo::raster {

// One channel of a box.
template <typename Sample>
class ChannelReader {
 public:
  ChannelReader() = default;
  HISTO_SHARED ChannelReader(const Spec& spec, const Memory& memory, uint32_t box, uint32_t channel)
      : samples_(spec.samples_of(memory, box * spec.chunks_in_box + channel / spec.channels_in_chunk)),
        first_(channel % spec.channels_in_chunk * spec.channel_step),
        run_(spec.channel_step),
        gap_((spec.channels_in_chunk - 1) * spec.channel_step),
        byte_step_(spec.is_shuffled ? spec.chunk_samples() : 0),
        swaps_bytes_(spec.swaps_bytes) {}

  HISTO_SHARED uint32_t read(uint32_t pixel) const {
    const uint32_t sample = first_ + pixel + (gap_ == 0 ? 0 : pixel / run_ * gap_);
    const Bits bits = byte_step_ == 0 ? reinterpret_cast<const Bits*>(samples_)[sample] : unshuffled(sample);
    return swaps_bytes_ ? swapped(bits) : bits;
  }

 private:
  using Bits = std::conditional_t<sizeof(Sample) == 4, uint32_t, Sample>;

  HISTO_SHARED Bits unshuffled(uint32_t sample) const {
    uint32_t bits = 0;
    HISTO_UNROLL
    for (uint32_t byte = 0; byte < sizeof(Bits); ++byte)
      bits |= uint32_t{samples_[byte * byte_step_ + sample]} << (8 * byte);
    return static_cast<Bits>(bits);
  }

  const uint8_t* samples_;
  uint32_t first_;
  uint32_t run_;  // of the channel's samples, which a gap of the others' follows
  uint32_t gap_;
  uint32_t byte_step_;
  bool swaps_bytes_;
};

struct Rows : RowsOfAnySamples<Rows> {
  template <typename Sample, uint32_t kInPixel, typename Sink>
  HISTO_SHARED static void read_as(RowPixel<Sample, kInPixel> pixel, uint32_t thread, const Spec& spec,
                                   const RowShare& share, const Memory& memory, Sink& sink) {
    const uint32_t first = share.number * kPixelsInShare;
    const uint32_t end = lesser(first + kPixelsInShare, spec.stored_pixels());
    for (uint32_t next = first + thread; next < end;) {
      const uint32_t box = next / spec.box_pixels;
      const uint32_t start = box * spec.box_pixels;
      const Chunk& chunk = spec.chunks.in(memory)[box * spec.chunks_in_box];
      const bool is_cut = chunk.is_cut;
      ChannelReader<Sample> readers[kInPixel];
      HISTO_UNROLL
      for (uint32_t s = 0; s < kInPixel; ++s) readers[s] = {spec, memory, box, share.first_sample + s};
      for (const uint32_t last = lesser(end, start + spec.box_pixels); next < last; next += kTeamSize) {
        if (is_cut && !spec.lies_within(chunk, next - start)) continue;
        HISTO_UNROLL
        for (uint32_t s = 0; s < kInPixel; ++s) pixel.samples[s] = readers[s].read(next - start);
        sink.take({thread, 0, 0}, pixel);
      }
    }
  }
};

}  // namespace histo::raster
