#pragma once

// Transforms blocks into their component's plane, as libjpeg-turbo's accurate integer IDCT does.

#include "codec/jpeg/frame.hpp"

namespace histo::jpeg {

// One pass, rounded to `kShift` fewer bits, with `kOffset` added. The weights are what the library's
// butterflies multiply out to.
template <int kShift, int32_t kOffset>
HISTO_SHARED void transform_line(const int32_t (&f)[kBlockSide], int32_t (&out)[kBlockSide]) {
  constexpr int32_t kStart = (2 * kOffset + 1) << (kShift - 1);
  const int32_t middle = 8192 * f[0] + kStart;
  const int32_t sum = middle + 8192 * f[4];
  const int32_t difference = middle - 8192 * f[4];
  const int32_t outer = 10703 * f[2] + 4433 * f[6];
  const int32_t inner = 4433 * f[2] - 10704 * f[6];
  const int32_t even[] = {sum + outer, difference + inner, difference - inner, sum - outer};
  const int32_t odd[] = {11363 * f[1] + 9633 * f[3] + 6437 * f[5] + 2260 * f[7],
                         9633 * f[1] - 2259 * f[3] - 11362 * f[5] - 6436 * f[7],
                         6437 * f[1] - 11362 * f[3] + 2261 * f[5] + 9633 * f[7],
                         2260 * f[1] - 6436 * f[3] + 9633 * f[5] - 11363 * f[7]};
  HISTO_UNROLL
  for (uint32_t n = 0; n < kBlockSide / 2; ++n) {
    out[n] = (even[n] + odd[n]) >> kShift;
    out[kBlockSide - 1 - n] = (even[n] - odd[n]) >> kShift;
  }
}

HISTO_SHARED uint32_t clamp_to_byte(int32_t value) {
#ifdef __CUDA_ARCH__
  return __vimin_s32_relu(value, 255);
#else
  return static_cast<uint32_t>(lesser(greater(value, 0), 255));
#endif
}

// Shifts two clamped bytes into a word from below.
HISTO_SHARED uint32_t push_bytes(uint32_t word, int32_t high, int32_t low) {
#ifdef __CUDA_ARCH__
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(high), "r"(low));
  return word;
#else
  return word << 16 | clamp_to_byte(high) << 8 | clamp_to_byte(low);
#endif
}

// Two values, clamped to 16 bits, in one register. A whole block then fits a thread's.
class ShortPair {
 public:
  ShortPair() = default;
  HISTO_SHARED ShortPair(int32_t low, int32_t high) {
#ifdef __CUDA_ARCH__
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(both_) : "r"(high), "r"(low));
#else
    const auto clamped = [](int32_t value) { return lesser(greater(value, INT16_MIN), INT16_MAX); };
    both_ = clamped(high) * 65536 | (clamped(low) & 0xFFFF);
#endif
  }

  HISTO_SHARED int32_t operator[](uint32_t half) const {
    return half == 0 ? static_cast<int16_t>(both_) : both_ >> 16;
  }

 private:
  int32_t both_;
};

// The least and greatest of the values seen.
struct Range {
  int32_t low = 0;
  int32_t high = 0;

  HISTO_SHARED int32_t see(int32_t value) {
    low = lesser(low, value);
    high = greater(high, value);
    return value;
  }
  HISTO_SHARED bool holds_coefficients() const { return is_in_range(low) && is_in_range(high); }
};

// The sum of a block's magnitudes. A picture's is at most half of the bound, within which no pass overflows.
struct BlockWeight {
  int32_t sum = 0;

  HISTO_SHARED int32_t see(int32_t value) {
    sum = lesser(sum + (value < 0 ? -value : value), kMaxCoefficient + 1);
    return value;
  }
  HISTO_SHARED bool is_bearable() const { return sum <= kMaxCoefficient; }
};

// A team's blocks are of one component: they take about as long as each other, and are neighbours in its
// plane.
struct BlockGroup {
  uint32_t component;
  uint32_t first_block;

  HISTO_SHARED static BlockGroup of(const Frame& frame, uint32_t blocks_in_group, uint32_t share) {
    const auto groups = [&](uint32_t c) { return divide_up(frame.components[c].blocks(), blocks_in_group); };
    uint32_t c = 0;
    for (; share >= groups(c); ++c) share -= groups(c);
    return {c, share * blocks_in_group};
  }
};

// A block for each thread, in shared memory.
struct alignas(16) TeamBlocks {
  int16_t values[kBlockSize][kTeamSize];  // in zigzag order
  uint16_t quantisers[kBlockSize];

  // For these two, each thread does its share.
  HISTO_SHARED void prepare(const Component& component, uint32_t thread) {
    if (thread < kBlockSize) quantisers[thread] = component.quantisers[thread];
  }

  // A warp clears its own blocks.
  HISTO_SHARED void clear(uint32_t thread) {
    constexpr uint32_t kAtOnce = sizeof(Bytes16) / sizeof(int16_t);
    constexpr uint32_t kInRow = kWarpSize / kAtOnce;
    const uint32_t lane = thread % kWarpSize;
    int16_t* own = &values[lane / kInRow][thread - lane + lane % kInRow * kAtOnce];
    HISTO_UNROLL
    for (uint32_t row = 0; row < kBlockSize; row += kWarpSize / kInRow)
      *reinterpret_cast<Bytes16*>(own + size_t{row} * kTeamSize) = {};
  }

  HISTO_SHARED void dequantise(uint32_t zigzag, uint32_t thread, int32_t value, BlockWeight& weight) {
    values[zigzag][thread] = static_cast<int16_t>(weight.see(value * quantisers[zigzag]));
  }

  // Of a bearable block, into the plane at `corner`. Returns whether the library has one answer for it. It
  // has if the samples stay within 510 of their middle, for then those between the passes stay within
  // kMaxCoefficient.
  HISTO_SHARED bool transform(uint32_t thread, uint8_t* corner, uint32_t pitch) const {
    constexpr int32_t kMiddle = 128;
    constexpr int32_t kReach = 510;
    ShortPair between[kBlockSide / 2][kBlockSide];
    HISTO_UNROLL
    for (uint32_t column = 0; column < kBlockSide; ++column) {
      int32_t in[kBlockSide];
      int32_t out[kBlockSide];
      HISTO_UNROLL
      for (uint32_t row = 0; row < kBlockSide; ++row) in[row] = values[zigzag_of(row, column)][thread];
      transform_line<11, 0>(in, out);
      HISTO_UNROLL
      for (uint32_t row = 0; row < kBlockSide; row += 2) between[row / 2][column] = {out[row], out[row + 1]};
    }
    Range range;
    HISTO_UNROLL
    for (uint32_t row = 0; row < kBlockSide; ++row, corner += pitch) {
      int32_t in[kBlockSide];
      int32_t out[kBlockSide];
      HISTO_UNROLL
      for (uint32_t column = 0; column < kBlockSide; ++column) in[column] = between[row / 2][column][row % 2];
      transform_line<18, kMiddle>(in, out);
      HISTO_UNROLL
      for (const int32_t sample : out) range.see(sample);
      *reinterpret_cast<uint64_t*>(corner) =
          uint64_t{push_bytes(push_bytes(0, out[7], out[6]), out[5], out[4])} << 32 |
          push_bytes(push_bytes(0, out[3], out[2]), out[1], out[0]);
    }
    return range.low >= kMiddle - kReach && range.high <= kMiddle + kReach;
  }
};

}  // namespace histo::jpeg
