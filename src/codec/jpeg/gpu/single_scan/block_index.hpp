#pragma once

// Stage 5: reads each slice once more from its true state, and notes where each block starts and its DC
// value. This is also where a stream proves regular. Nothing that the stage before found is taken on trust.

#include "codec/jpeg/gpu/single_scan/slices.hpp"

namespace histo::jpeg {

struct IndexBlocks {
  static constexpr const char* kName = "kernel JPEG index";
  static constexpr Split kSplit = kChunks;
  static size_t spare_bytes(uint32_t codes) { return Chunk::spare_bytes(codes); }
  using Shared = SummedChunk;

  struct Indexer : SliceSummer {
    static constexpr uint32_t kDcBias = 1U << (SliceSum::kDcBits - 1);
    // Keeps a negative sum from borrowing from its neighbour.
    static constexpr uint64_t kDcBiases =
        kDcBias * (1 + (uint64_t{1} << SliceSum::kDcBits) + (uint64_t{1} << 2 * SliceSum::kDcBits));

    BlockStart* starts;
    uint32_t blocks;
    uint32_t blocks_in_interval;
    bool is_regular = true;

    HISTO_SHARED void block(uint32_t component, int32_t dc_difference, uint32_t ac_bit) {
      const uint32_t index = sum.blocks;
      SliceSummer::block(component, dc_difference, ac_bit);
      const auto biased = static_cast<uint32_t>((sum.dc + kDcBiases) >> (SliceSum::kDcBits * component));
      const auto dc = static_cast<int32_t>(biased % (2 * kDcBias) - kDcBias);
      if (index < blocks && is_in_range(dc)) {
        starts[index] = {ac_bit, dc};
      } else {
        is_regular = false;
      }
    }
    HISTO_SHARED void interval_end(uint32_t interval, bool is_clean) {
      SliceSummer::interval_end(interval, is_clean);
      if (!is_clean || sum.blocks != lesser(blocks, (interval + 1) * blocks_in_interval)) is_regular = false;
    }
    HISTO_SHARED void no_code_word() { is_regular = false; }
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t chunk, const Memory& memory,
                               Shared& shared) const {
    if (team.any(job.is_rejected(memory))) return;
    const uint32_t slices = slices_in_chunk(job, memory, chunk);
    if (slices == 0) return;
    const uint32_t first = chunk * kSlicesInChunk;
    const uint32_t all_slices = slices_in_image(job, memory);
    const SliceSum before = shared.load(team, job, memory, job.chunk_sums.in(memory), chunk);

    team.each([&](uint32_t thread) {
      if (thread >= slices) return;
      const uint32_t slice = first + thread;
      const SliceState* entries = job.slice_entries.in(memory);
      Indexer indexer{{shared.sum_before(thread, before)},
                      job.block_starts.in(memory),
                      job.frame.blocks(),
                      job.blocks_in_interval};
      const SliceState exit = walk_slice(job, memory, shared.chunk, first, thread, entries[slice],
                                         job.frame.blocks_in_mcu, indexer);
      if (!indexer.is_regular || (slice + 1 < all_slices && !(exit == entries[slice + 1])))
        job.reject(memory);
    });
  }
};

}  // namespace histo::jpeg
