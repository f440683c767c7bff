#pragma once

// Stage 5: turns the marks into a list of the blocks' starts, and reads their DC differences.

#include "codec/jpeg/gpu/single_scan/spec.hpp"

namespace histo::jpeg {

struct ListBlocks {
  static constexpr const char* kName = "kernel JPEG list";
  static constexpr Split kSplit = kChunks;
  struct Shared {
    uint32_t blocks[kTeamSize];
    HuffmanCode dc_codes[kMaxComponents];
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t chunk, const Memory& memory,
                               Shared& shared) const {
    if (team.any(spec.is_rejected(memory))) return;
    const uint32_t slices = spec.slices_in_chunk(memory, chunk);
    if (slices == 0) return;
    const uint32_t first_slice = chunk * kTeamSize;
    const uint32_t first = sum_in_order(team, spec.chunk_blocks.in(memory), chunk, shared.blocks);
    team.each([&](uint32_t thread) {
      shared.blocks[thread] = thread < slices ? spec.slice_blocks.in(memory)[first_slice + thread] : 0;
    });
    team.scan(shared.blocks);
    const uint32_t end = first + shared.blocks[kTeamSize - 1];
    const bool is_last = spec.slices_in_chunk(memory, chunk + 1) == 0;
    if (end > spec.frame.blocks() || (is_last && end != spec.frame.blocks())) return spec.reject(memory);

    uint32_t* starts = spec.block_starts.in(memory);
    team.each([&](uint32_t thread) {
      for (uint32_t c = 0; c < spec.code_count; ++c) copy_code(spec.codes[c].dc, shared.dc_codes[c], thread);
      if (thread == 0 && is_last) starts[end] = spec.stream_bits(memory);
      if (thread >= slices) return;
      list_slice(spec, memory, first_slice + thread,
                 starts + first + (thread == 0 ? 0 : shared.blocks[thread - 1]));
    });
    team.each([&](uint32_t thread) {
      for (uint32_t block = first + thread; block < end; block += kAtOnce * kTeamSize)
        read_heads(spec, memory, block, end, shared);
    });
  }

 private:
  // The stage waits for memory, so a thread has several loads under way.
  static constexpr uint32_t kAtOnce = 4;

  HISTO_SHARED static void list_slice(const Spec& spec, const Memory& memory, uint32_t slice,
                                      uint32_t* starts) {
    constexpr uint32_t kBits = 8 * kAtOnce * sizeof(Bytes16);
    const Bytes16* next = spec.marks_of(slice, memory);
    const uint32_t pitch = spec.most_slices;
    for (uint32_t bit = slice * kSliceBits; bit < (slice + 1) * kSliceBits; bit += kBits) {
      Bytes16 marks[kAtOnce];
      HISTO_UNROLL
      for (uint32_t i = 0; i < kAtOnce; ++i, next += pitch) marks[i] = *next;
      HISTO_UNROLL
      for (uint32_t i = 0; i < kBits / 32; ++i) {
        for (uint32_t left = marks[i / 4].words[i % 4]; left != 0; left &= left - 1)
          *starts++ = bit + 32 * i + count_ones(~left & (left - 1));
      }
    }
  }

  HISTO_SHARED static void read_heads(const Spec& spec, const Memory& memory, uint32_t first, uint32_t end,
                                      const Shared& shared) {
    const uint32_t* stream = spec.stream.in(memory);
    BlockHead* heads = spec.block_heads.in(memory);
    const PerBlock code_of = spec.code_of;
    const uint32_t blocks_in_mcu = spec.frame.blocks_in_mcu;
    uint32_t windows[kAtOnce];
    HISTO_UNROLL
    for (uint32_t i = 0; i < kAtOnce; ++i) {
      const uint32_t start = spec.block_starts.in(memory)[lesser(first + i * kTeamSize, end - 1)];
      windows[i] = window_of(stream[start / 32], stream[start / 32 + 1], start);
    }
    HISTO_UNROLL
    for (uint32_t i = 0; i < kAtOnce; ++i) {
      const uint32_t block = first + i * kTeamSize;
      if (block >= end) break;
      const Symbol symbol = search_code(shared.dc_codes[code_of[block % blocks_in_mcu]], windows[i]);
      if (symbol.ends_block()) spec.reject(memory);
      heads[block] = {static_cast<int16_t>(symbol.value(windows[i])), static_cast<uint8_t>(symbol.bits()), 0};
    }
  }
};

}  // namespace histo::jpeg
