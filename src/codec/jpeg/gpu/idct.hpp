#pragma once

// Stage 6: a thread decodes one block's coefficients and transforms them, as libjpeg-turbo's accurate integer
// IDCT does, into its component's plane.

#include "codec/jpeg/gpu/block_index.hpp"

namespace histo::jpeg {

// One pass, rounded to `kShift` fewer bits. The weights are what the library's butterflies multiply out to,
// and 16-bit input cannot overflow them.
template <int kShift>
HISTO_SHARED void transform(const int32_t (&f)[kBlockSide], int32_t (&out)[kBlockSide]) {
  const int32_t sum = 8192 * (f[0] + f[4]) + (1 << (kShift - 1));
  const int32_t difference = 8192 * (f[0] - f[4]) + (1 << (kShift - 1));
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
  return static_cast<uint32_t>(lesser(greater(value, 0), 255));
}

// The place in zigzag order of the coefficient at a row and a column.
HISTO_SHARED constexpr uint32_t zigzag_of(uint32_t row, uint32_t column) {
  const bool is_late = row + column >= kBlockSide;
  if (is_late) {  // the second half mirrors the first
    row = kBlockSide - 1 - row;
    column = kBlockSide - 1 - column;
  }
  const uint32_t diagonal = row + column;
  const uint32_t place = diagonal * (diagonal + 1) / 2 + (diagonal % 2 != 0 ? row : column);
  return is_late ? kBlockSize - 1 - place : place;
}

struct TransformBlocks {
  static constexpr const char* kName = "kernel JPEG IDCT";
  static constexpr Split kSplit = kBlockGroups;
  struct Shared {
    int16_t values[kBlockSize][kTeamSize];  // a column for each thread, in zigzag order
    HuffmanLookup lookup;
    uint16_t quantisers[kBlockSize];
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
  };

  // A team's blocks are of one component: they take about as long as each other, and are neighbours in its
  // plane.
  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t group, const Memory& memory,
                               Shared& shared) const {
    if (team.any(job.is_rejected(memory))) return;
    const Frame& frame = job.frame;
    uint32_t c = 0;
    for (; group >= divide_up(frame.blocks_of(c), kTeamSize); ++c)
      group -= divide_up(frame.blocks_of(c), kTeamSize);
    const Component& component = frame.components[c];

    team.each([&](uint32_t thread) {
      copy_lookups(job.lookups.in(memory) + component.ac_code, 1, &shared.lookup, thread);
      if (thread < kBlockSize) shared.quantisers[thread] = component.quantisers[thread];
      for (uint32_t i = thread; i < sizeof shared.values / sizeof(Bytes16); i += kTeamSize) {
        reinterpret_cast<Bytes16*>(shared.values)[i] = {};
      }
    });

    team.each([&](uint32_t thread) {
      const uint32_t block = group * kTeamSize + thread;
      if (block >= frame.blocks_of(c)) return;
      const uint32_t x = block % frame.blocks_across(c);
      const uint32_t y = block / frame.blocks_across(c);
      const uint32_t mcu = y / component.mcu_rows * frame.mcus_across + x / component.mcu_columns;
      const uint32_t in_mcu = y % component.mcu_rows * component.mcu_columns + x % component.mcu_columns;
      const BlockStart start =
          job.block_starts.in(memory)[mcu * frame.blocks_in_mcu + component.first_in_mcu + in_mcu];
      uint8_t* corner = job.planes[c].in(memory) + (size_t{y} * frame.pitch(c) + x) * kBlockSide;
      if (!read_coefficients(job.stream.in(memory), frame.codes[component.ac_code], start, shared, thread) ||
          !transform_columns(shared, thread) || !transform_rows(shared, thread, corner, frame.pitch(c))) {
        job.reject(memory);
      }
    });
  }

  // This and the next two return whether all values were in the range where the library has one answer.
  HISTO_SHARED static bool read_coefficients(const uint32_t* stream, const HuffmanCode& code,
                                             BlockStart start, Shared& shared, uint32_t thread) {
    Range range;
    shared.values[0][thread] = static_cast<int16_t>(range.see(start.dc * shared.quantisers[0]));
    for (uint32_t zigzag = 1, bit = start.ac_bit; zigzag < kBlockSize;) {
      const uint32_t window = window_of(stream[bit / 32], stream[bit / 32 + 1], bit);
      const Symbol symbol = read_symbol(shared.lookup, code, window);
      bit += symbol.bits();
      zigzag += symbol.advance();
      if (symbol.value_bits() == 0) continue;
      if (zigzag > kBlockSize) return false;
      shared.values[zigzag - 1][thread] =
          static_cast<int16_t>(range.see(symbol.value(window) * shared.quantisers[zigzag - 1]));
    }
    return range.low >= -kMaxCoefficient && range.high <= kMaxCoefficient;
  }

  HISTO_SHARED static bool transform_columns(Shared& shared, uint32_t thread) {
    Range range;
    HISTO_UNROLL
    for (uint32_t column = 0; column < kBlockSide; ++column) {
      int32_t in[kBlockSide];
      int32_t out[kBlockSide];
      HISTO_UNROLL
      for (uint32_t row = 0; row < kBlockSide; ++row) in[row] = shared.values[zigzag_of(row, column)][thread];
      transform<11>(in, out);
      HISTO_UNROLL
      for (uint32_t row = 0; row < kBlockSide; ++row) {
        shared.values[zigzag_of(row, column)][thread] = static_cast<int16_t>(range.see(out[row]));
      }
    }
    return range.low >= -kMaxCoefficient && range.high <= kMaxCoefficient;
  }

  HISTO_SHARED static bool transform_rows(const Shared& shared, uint32_t thread, uint8_t* corner,
                                          uint32_t pitch) {
    Range range;
    HISTO_UNROLL
    for (uint32_t row = 0; row < kBlockSide; ++row) {
      int32_t in[kBlockSide];
      int32_t out[kBlockSide];
      HISTO_UNROLL
      for (uint32_t column = 0; column < kBlockSide; ++column)
        in[column] = shared.values[zigzag_of(row, column)][thread];
      transform<18>(in, out);
      uint64_t samples = 0;
      HISTO_UNROLL
      for (uint32_t column = 0; column < kBlockSide; ++column) {
        samples |= uint64_t{clamp_to_byte(range.see(out[column]) + 128)} << (8 * column);
      }
      *reinterpret_cast<uint64_t*>(corner + size_t{row} * pitch) = samples;
    }
    return range.low >= -512 && range.high <= 511;
  }
};

}  // namespace histo::jpeg
