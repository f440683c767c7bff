#pragma once

// Stage 5: turns the marks into a list of the blocks' starts, and reads their DC differences.

#include "codec/jpeg/gpu/single_scan/job.hpp"

namespace histo::jpeg {

struct ListBlocks {
  static constexpr const char* kName = "kernel JPEG list";
  static constexpr Split kSplit = kChunks;
  struct Shared {
    uint32_t blocks[kTeamSize];
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t chunk, const Memory& memory,
                               Shared& shared) const {
    if (team.any(job.is_rejected(memory))) return;
    const uint32_t slices = job.slices_in_chunk(memory, chunk);
    if (slices == 0) return;
    const uint32_t first_slice = chunk * kTeamSize;
    const uint32_t first = sum_in_order(team, job.chunk_blocks.in(memory), chunk, shared.blocks);
    team.each([&](uint32_t thread) {
      shared.blocks[thread] = thread < slices ? job.slice_blocks.in(memory)[first_slice + thread] : 0;
    });
    team.scan(shared.blocks);
    const uint32_t end = first + shared.blocks[kTeamSize - 1];
    const bool is_last = job.slices_in_chunk(memory, chunk + 1) == 0;
    if (end > job.frame.blocks() || (is_last && end != job.frame.blocks())) return job.reject(memory);

    uint32_t* starts = job.block_starts.in(memory);
    team.each([&](uint32_t thread) {
      if (thread == 0 && is_last) starts[end] = job.stream_bits(memory);
      if (thread >= slices) return;
      list_slice(job, memory, first_slice + thread,
                 starts + first + (thread == 0 ? 0 : shared.blocks[thread - 1]));
    });
    team.each([&](uint32_t thread) {
      for (uint32_t block = first + thread; block < end; block += kTeamSize) {
        const uint32_t* words = job.stream.in(memory) + starts[block] / 32;
        const uint32_t window = window_of(words[0], words[1], starts[block]);
        const Symbol symbol = search_code(job.codes[job.code_of[block % job.frame.blocks_in_mcu]].dc, window);
        if (symbol.ends_block()) job.reject(memory);
        job.block_heads.in(memory)[block] = {static_cast<int16_t>(symbol.value(window)),
                                             static_cast<uint8_t>(symbol.bits()), 0};
      }
    });
  }

  HISTO_SHARED static void list_slice(const Job& job, const Memory& memory, uint32_t slice,
                                      uint32_t* starts) {
    const auto* marks = reinterpret_cast<const Bytes16*>(job.marks.in(memory));
    for (uint32_t bit = slice * kSliceBits; bit < (slice + 1) * kSliceBits; bit += 8 * sizeof *marks) {
      const Bytes16 some = marks[bit / (8 * sizeof *marks)];
      HISTO_UNROLL
      for (uint32_t i = 0; i < 4; ++i) {
        for (uint32_t left = some.words[i]; left != 0; left &= left - 1) {
          *starts++ = bit + 32 * i + count_ones(~left & (left - 1));
        }
      }
    }
  }
};

}  // namespace histo::jpeg
