#pragma once

// Stage 4b, for images whose components all share their Huffman codes, as RGB JPEGs do. Nothing in such a
// stream tells which block of the MCU it is in, so it was synchronised as if each block were an MCU. The
// number of blocks before a slice now gives its place, and its DC differences are summed again by component.

#include "codec/jpeg/gpu/single_scan/slices.hpp"

namespace histo::jpeg {

struct PlaceInMcus {
  static constexpr const char* kName = "kernel JPEG places";
  static constexpr Split kSplit = kAlikeChunks;
  static size_t spare_bytes(uint32_t codes) { return Chunk::spare_bytes(codes); }
  using Shared = SummedChunk;

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t chunk, const Memory& memory,
                               Shared& shared) const {
    if (job.is_rejected(memory)) return;
    const uint32_t slices = slices_in_chunk(job, memory, chunk);
    if (slices == 0) return;
    const uint32_t first = chunk * kSlicesInChunk;
    const SliceSum before = shared.load(team, job, memory, job.synchronised_sums.in(memory), chunk);
    SliceSum* sums = job.slice_sums.in(memory) + first;

    team.each([&](uint32_t thread) {
      if (thread >= slices) return;
      SliceState& entry = job.slice_entries.in(memory)[first + thread];
      const uint32_t blocks_begun = shared.sum_before(thread, before).blocks;
      const uint32_t block = entry.zigzag() == 0 ? blocks_begun : blocks_begun - 1;
      entry = SliceState::of(entry.bit(), entry.zigzag(), block % job.frame.blocks_in_mcu);
      SliceSummer summer;
      walk_slice(job, memory, shared.chunk, first, thread, entry, job.frame.blocks_in_mcu, summer);
      sums[thread] = summer.sum;
    });
    const SliceSum total = sum_in_order(team, sums, slices, shared.sums);
    team.one([&] { job.chunk_sums.in(memory)[chunk] = total; });
  }
};

}  // namespace histo::jpeg
