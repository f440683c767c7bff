#pragma once

// Stage 6: a thread decodes one block's coefficients and transforms them.

#include "codec/jpeg/gpu/idct.hpp"
#include "codec/jpeg/gpu/single_scan/job.hpp"

namespace histo::jpeg {

struct TransformBlocks {
  static constexpr const char* kName = "kernel JPEG IDCT";
  static constexpr Split kSplit = kBlockGroups;
  struct Shared {
    TeamBlocks blocks;
    HuffmanLookup lookup;
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    if (team.any(job.is_rejected(memory))) return;
    const Frame& frame = job.frame;
    const BlockGroup group = BlockGroup::of(frame, share);
    const Component& component = frame.components[group.component];
    const uint32_t code = job.code_of[component.first_in_mcu];

    team.each([&](uint32_t thread) {
      copy_lookups(&job.lookups.in(memory)[code].ac, 1, &shared.lookup, thread);
      shared.blocks.prepare(component, thread);
    });

    team.each([&](uint32_t thread) {
      const uint32_t block = group.first_block + thread;
      if (block >= component.blocks()) return;
      const uint32_t x = block % component.blocks_across;
      const uint32_t y = block / component.blocks_across;
      const uint32_t mcu = y / component.mcu_rows * frame.mcus_across + x / component.mcu_columns;
      const uint32_t in_mcu = y % component.mcu_rows * component.mcu_columns + x % component.mcu_columns;
      const BlockStart start =
          job.block_starts.in(memory)[mcu * frame.blocks_in_mcu + component.first_in_mcu + in_mcu];
      if (!read_coefficients(job.stream.in(memory), job.codes[code].ac, start, shared, thread) ||
          !shared.blocks.transform(thread, component, x, y, memory)) {
        job.reject(memory);
      }
    });
  }

  // Returns whether all were within the block, and in range.
  HISTO_SHARED static bool read_coefficients(const uint32_t* stream, const HuffmanCode& code,
                                             BlockStart start, Shared& shared, uint32_t thread) {
    Range range;
    shared.blocks.dequantise(0, thread, start.dc, range);
    for (uint32_t zigzag = 1, bit = start.ac_bit; zigzag < kBlockSize;) {
      const uint32_t* words = stream + bit / 32;
      const uint32_t window = window_of(words[0], words[1], bit);
      const Symbol symbol = shared.lookup.read(code, window);
      bit += symbol.bits();
      zigzag += symbol.advance();
      if (symbol.value_bits() == 0) continue;
      if (zigzag > kBlockSize) return false;
      shared.blocks.dequantise(zigzag - 1, thread, symbol.value(window), range);
    }
    return range.holds_coefficients();
  }
};

}  // namespace histo::jpeg
