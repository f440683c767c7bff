#pragma once

// Stage 7: a thread decodes one block's coefficients and transforms them. This is also where a stream proves
// regular: each block must end where the next starts, so nothing that stage 4 found is taken on trust.

#include "codec/jpeg/gpu/idct.hpp"
#include "codec/jpeg/gpu/single_scan/spec.hpp"

namespace histo::jpeg {

struct TransformBlocks {
  static constexpr const char* kName = "kernel JPEG IDCT";
  static constexpr Split kSplit = kBlockGroups;
  struct Shared {
    TeamBlocks blocks;
    HuffmanLookup lookup;
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    if (team.any(spec.is_rejected(memory))) return;
    const BlockGroup group = BlockGroup::of(spec.frame, kBlocksInGroup, share);
    const Component& component = spec.frame.components[group.component];
    const uint32_t code = spec.code_of[component.first_in_mcu];
    team.each([&](uint32_t thread) {
      copy_lookups(&spec.lookups.in(memory)[code].ac, 1, &shared.lookup, thread);
      shared.blocks.prepare(component, thread);
    });

    // A warp goes on without waiting for the team's longest block.
    const uint32_t end = lesser(group.first_block + kBlocksInGroup, component.blocks());
    HISTO_NO_UNROLL
    for (uint32_t first = group.first_block; first < end; first += kTeamSize) {
      team.each_in_warp([&](uint32_t thread) { shared.blocks.clear(thread); });
      team.each_in_warp([&](uint32_t thread) {
        if (first + thread < end &&
            !decode(spec, memory, component, spec.codes[code].ac, first + thread, shared, thread))
          spec.reject(memory);
      });
    }
  }

  HISTO_SHARED static bool decode(const Spec& spec, const Memory& memory, const Component& component,
                                  const HuffmanCode& code, uint32_t block, Shared& shared, uint32_t thread) {
    const uint32_t x = block % component.blocks_across;
    const uint32_t y = block / component.blocks_across;
    const uint32_t mcu = y / component.mcu_rows * spec.frame.mcus_across + x / component.mcu_columns;
    const uint32_t in_mcu = y % component.mcu_rows * component.mcu_columns + x % component.mcu_columns;
    const uint32_t in_stream = mcu * spec.frame.blocks_in_mcu + component.first_in_mcu + in_mcu;
    uint8_t* corner = component.corner_of(x, y, memory);
    return read_coefficients(spec, memory, code, in_stream, shared, thread) &&
           shared.blocks.transform(thread, corner, component.pitch);
  }

  // Returns whether they were regular, and bearable.
  HISTO_SHARED static bool read_coefficients(const Spec& spec, const Memory& memory, const HuffmanCode& code,
                                             uint32_t block, Shared& shared, uint32_t thread) {
    constexpr uint32_t kLast = kBlockSize - 1;
    const uint32_t* stream = spec.stream.in(memory);
    const uint32_t* starts = spec.block_starts.in(memory) + block;
    const BlockHead head = spec.block_heads.in(memory)[block];
    const uint32_t end = starts[1];
    uint32_t bit = starts[0] + head.bits;
    uint32_t zigzag = 0;  // of `value`
    int32_t value = head.dc;
    BlockWeight weight;
    Symbol symbol;
    uint32_t window;
    const auto take = [&](Symbol next) {
      symbol = next;
      bit += symbol.bits();
      zigzag += symbol.advance();
      value = symbol.value(window);
    };
    do {
      // All that is unusual ends this loop, which keeps it short.
      do {
        const uint32_t* words = stream + bit / 32;
        window = window_of(words[0], words[1], bit);
        shared.blocks.dequantise(zigzag, thread, value, weight);
        take(shared.lookup.peek(window));
      } while (zigzag < kLast);
      if (symbol.is_unknown()) {
        zigzag -= Symbol::kUnknown;
        take(search_code(code, window));
      }
    } while (zigzag < kLast);
    shared.blocks.dequantise(kLast, thread, value, weight);
    const bool ends_well = (zigzag == kLast || value == 0) && symbol.advance() != Symbol::kNoCodeWord;
    const bool is_bearable = weight.is_bearable();
    // One branch for all, or the warp would go through the transform in several parts.
    return ends_well & is_bearable & (end - bit <= head.most_padding);
  }
};

}  // namespace histo::jpeg
