#pragma once

// Gives the pixels of the planes: upsampled, and as RGB or gray.

#include "codec/jpeg/gpu/idct.hpp"
#include "count/gpu/color.hpp"

namespace histo::jpeg {

// Reads runs of kBlockSide samples of a plane at the image's size, with libjpeg-turbo's "fancy" upsampling.
class PlaneReader {
 public:
  using Run = int32_t[kBlockSide];

  HISTO_SHARED PlaneReader(const Frame& frame, const Memory& memory, uint32_t c)
      : samples_(frame.components[c].plane.in(memory)),
        pitch_(frame.components[c].pitch),
        sample_width_(c != 0 ? frame.chroma_width : 1),
        sample_height_(c != 0 ? frame.chroma_height : 1),
        half_width_(sample_width_ == 2),
        half_height_(sample_height_ == 2),
        last_column_((frame.width - 1) >> (half_width_ ? 1 : 0)),
        last_row_((frame.height - 1) >> (half_height_ ? 1 : 0)) {}

  // `x` is a multiple of kBlockSide.
  HISTO_SHARED void read(uint32_t x, uint32_t y, Run& run) const {
    // The library blends only halved planes, and not the narrowest.
    if (sample_width_ > 2 || sample_height_ > 2 || (half_width_ && last_column_ < 2))
      return repeat(x, y, run);
    if (half_width_) return read_wide<false>(x, y, run);
    unpack(near_row(y) + x, run);
    if (!half_height_) return;
    Run beyond;
    unpack(far_row(y) + x, beyond);
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide; ++i)
      run[i] = (3 * run[i] + beyond[i] + 1 + static_cast<int32_t>(y % 2)) >> 2;
  }

  // Of a plane that has the image's size.
  HISTO_SHARED void read_full(uint32_t x, uint32_t y, Run& run) const { unpack(row(y) + x, run); }

  // Of one that is blended across. A whole run does not reach past the image's edge.
  template <bool kIsWhole>
  HISTO_SHARED void read_wide(uint32_t x, uint32_t y, Run& run) const {
    constexpr uint32_t kOwn = kBlockSide / 2;
    const uint8_t* near = near_row(y);
    const uint8_t* far = far_row(y);
    const uint32_t first = x / 2;
    // Four columns and a neighbour on either side, each blended vertically and four times too large.
    int32_t columns[kOwn + 2];
    HISTO_UNROLL
    for (uint32_t i = 0; i < kOwn + 2; ++i) {
      if (kIsWhole && i - 1 < kOwn) {
        columns[i] = 3 * sample_in(word_at(near + first), i - 1) + sample_in(word_at(far + first), i - 1);
      } else {
        const uint32_t column = lesser(greater(first + i, 1U) - 1, last_column_);
        columns[i] = 3 * near[column] + far[column];
      }
    }
    const int32_t even_rounding = half_height_ ? 8 : 4;
    const int32_t odd_rounding = half_height_ ? 7 : 8;
    HISTO_UNROLL
    for (uint32_t i = 0; i < kOwn; ++i) {
      run[2 * i] = (3 * columns[i + 1] + columns[i] + even_rounding) >> 4;
      run[2 * i + 1] = (3 * columns[i + 1] + columns[i + 2] + odd_rounding) >> 4;
    }
  }

 private:
  HISTO_SHARED const uint8_t* row(uint32_t y) const { return samples_ + size_t{y} * pitch_; }
  HISTO_SHARED const uint8_t* near_row(uint32_t y) const { return row(half_height_ ? y / 2 : y); }
  HISTO_SHARED const uint8_t* far_row(uint32_t y) const {
    return row(!half_height_ ? y : y % 2 != 0 ? lesser(y / 2 + 1, last_row_) : greater(y / 2, 1U) - 1);
  }

  HISTO_SHARED static uint32_t word_at(const uint8_t* samples) {
    return *reinterpret_cast<const uint32_t*>(samples);
  }

  HISTO_SHARED static int32_t sample_in(uint32_t word, uint32_t number) {
#ifdef __CUDA_ARCH__
    return static_cast<int32_t>(__byte_perm(word, 0, 0x4440 + number));  // the compiler would shift and mask
#else
    return static_cast<int32_t>(byte_of(word, number));
#endif
  }

  HISTO_SHARED static void unpack(const uint8_t* samples, Run& run) {
    const uint64_t packed = *reinterpret_cast<const uint64_t*>(samples);
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide; ++i)
      run[i] = sample_in(static_cast<uint32_t>(packed >> (i / 4 * 32)), i % 4);
  }

  HISTO_SHARED void repeat(uint32_t x, uint32_t y, Run& run) const {
    const uint8_t* samples = row(y / sample_height_);
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide; ++i) run[i] = samples[(x + i) / sample_width_];
  }

  const uint8_t* samples_;
  uint32_t pitch_;
  uint32_t sample_width_;  // in pixels
  uint32_t sample_height_;
  bool half_width_;
  bool half_height_;
  uint32_t last_column_;  // edges repeat the last real sample, not the padding
  uint32_t last_row_;
};

HISTO_SHARED RowPixel<uint8_t, 3> rgb_of_ycbcr(int32_t y, int32_t cb, int32_t cr) {
  const int32_t rounded = y * 65536 + 32768;
  cb -= 128;
  cr -= 128;
  return {{clamp_to_byte((rounded + 91881 * cr) >> 16),
           clamp_to_byte((rounded - 22554 * cb - 46802 * cr) >> 16),
           clamp_to_byte((rounded + 116130 * cb) >> 16)}};
}

struct Rows : DecodedRows<Samples::bytes> {
  // A thread reads runs of 8 pixels: enough of them to pay for adding up the team's counters. The runs
  // that the right edge cuts come last, so that nearly all warps have whole ones only.
  static constexpr uint32_t kRunsInShare = 32 * kTeamSize;

  static uint32_t shares(const Frame& frame) {
    return divide_up(divide_up(frame.width, kBlockSide) * frame.height, kRunsInShare);
  }

  template <typename Team, typename Spec, typename Sink>
  HISTO_SHARED static void read(const Team& team, const Spec& spec, const RowShare& share,
                                const Memory& memory, Shared& /*shared*/, Sink& sink) {
    const Frame& frame = spec.frame;
    const bool is_usual = frame.component_count != 1 && frame.is_ycbcr;
    const uint32_t first = share.number * kRunsInShare;
    const uint32_t end = lesser(first + kRunsInShare, divide_up(frame.width, kBlockSide) * frame.height);
    const uint32_t whole_end = lesser(end, frame.width / kBlockSide * frame.height);
    team.each([&](uint32_t thread) {
      uint32_t run = first + thread;
      if (is_usual && frame.chroma_width == 1 && frame.chroma_height == 1)
        read_usual<false>(thread, frame, run, whole_end, memory, sink);
      if (is_usual && frame.chroma_width == 2 && frame.chroma_height <= 2)
        read_usual<true>(thread, frame, run, whole_end, memory, sink);
      read_any(thread, frame, run, end, memory, sink);
    });
  }

 private:
  // Whole runs of YCbCr in 4:4:4, or in 4:2:2 and 4:2:0. It leaves `run` at the thread's next.
  template <bool kIsWide, typename Sink>
  HISTO_SHARED static void read_usual(uint32_t thread, const Frame& frame, uint32_t& run, uint32_t end,
                                      const Memory& memory, Sink& sink) {
    const uint32_t runs_across = frame.width / kBlockSide;
    const PlaneReader planes[] = {{frame, memory, 0}, {frame, memory, 1}, {frame, memory, 2}};
    HISTO_NO_UNROLL
    for (; run < end; run += kTeamSize) {
      const Spot spot{thread, run % runs_across * kBlockSide, run / runs_across};
      if (!sink.wants(spot, kBlockSide)) continue;
      PlaneReader::Run samples[3];
      HISTO_UNROLL
      for (uint32_t c = 0; c < 3; ++c) {
        if (kIsWide && c != 0) {
          planes[c].read_wide<true>(spot.x, spot.y, samples[c]);
        } else {
          planes[c].read_full(spot.x, spot.y, samples[c]);
        }
      }
      RowPixel<uint8_t, 3> pixels[kBlockSide];
      HISTO_UNROLL
      for (uint32_t i = 0; i < kBlockSide; ++i)
        pixels[i] = rgb_of_ycbcr(samples[0][i], samples[1][i], samples[2][i]);
      sink.take_run(spot, pixels);
    }
  }

  template <typename Sink>
  HISTO_SHARED static void read_any(uint32_t thread, const Frame& frame, uint32_t run, uint32_t end,
                                    const Memory& memory, Sink& sink) {
    const uint32_t width = frame.width;
    const bool has_color = frame.component_count != 1;
    const bool is_ycbcr = frame.is_ycbcr;
    const uint32_t runs_across = width / kBlockSide;
    const uint32_t whole_runs = runs_across * frame.height;
    const PlaneReader planes[] = {{frame, memory, 0}, {frame, memory, 1}, {frame, memory, 2}};
    const auto sample = [](int32_t value) { return static_cast<uint32_t>(value); };

    for (; run < end; run += kTeamSize) {
      const uint32_t x = (run < whole_runs ? run % runs_across : runs_across) * kBlockSide;
      const uint32_t y = run < whole_runs ? run / runs_across : run - whole_runs;
      if (!sink.wants({thread, x, y}, kBlockSide)) continue;
      PlaneReader::Run a;
      planes[0].read(x, y, a);
      if (!has_color) {
        HISTO_UNROLL
        for (uint32_t i = 0; i < kBlockSide; ++i) {
          if (Sink::kClips || x + i < width)
            sink.take({thread, x + i, y}, RowPixel<uint8_t, 1>{{sample(a[i])}});
        }
        continue;
      }
      PlaneReader::Run b;
      PlaneReader::Run c;
      planes[1].read(x, y, b);
      planes[2].read(x, y, c);
      HISTO_UNROLL
      for (uint32_t i = 0; i < kBlockSide; ++i) {
        if (!Sink::kClips && x + i >= width) continue;
        sink.take({thread, x + i, y}, is_ycbcr
                                          ? rgb_of_ycbcr(a[i], b[i], c[i])
                                          : RowPixel<uint8_t, 3>{{sample(a[i]), sample(b[i]), sample(c[i])}});
      }
    }
  }
};

}  // namespace histo::jpeg
