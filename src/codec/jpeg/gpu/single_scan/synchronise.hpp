#pragma once

// Stage 4: marks the bits at which blocks start.
//
// Every slice is first read from a guess. A Huffman decoder that starts wrongly soon falls into step, so most
// slices leave in the true state all the same. Each round reads again those whose entry has changed.

#include "codec/jpeg/gpu/single_scan/slices.hpp"

namespace histo::jpeg {

struct Synchronise {
  static constexpr const char* kName = "kernel JPEG synchronise";
  static constexpr Split kSplit = kChunks;
  static size_t spare_bytes(uint32_t codes) { return (kMaxComponents - codes) * sizeof(BlockLookups); }
  struct Shared {
    SliceState entries[kTeamSize];
    SliceState exits[kTeamSize];
    uint8_t stale[kTeamSize];  // the slices to read in this round, packed so that few warps are busy
    uint32_t stale_counts[2];  // by the round's parity
    uint32_t blocks[kTeamSize];
    WalkTables tables;  // last, for spare_bytes()
  };

  uint32_t pass;

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t chunk, const Memory& memory,
                               Shared& shared) const {
    if (spec.is_rejected(memory)) return;
    const uint32_t slices = spec.slices_in_chunk(memory, chunk);
    if (slices == 0) return;
    const uint32_t first = chunk * kTeamSize;
    SliceState* entries = spec.slice_entries.in(memory) + first;
    uint32_t* blocks = spec.slice_blocks.in(memory) + first;
    SliceState* chunk_exits = spec.chunk_exits.in(memory);
    const uint32_t now = 2 * chunk + pass % 2;
    const uint32_t earlier = now ^ 1U;

    const SliceState entry = pass == 0 || chunk == 0 ? SliceState{} : chunk_exits[earlier - 2];
    if (pass != 0 && entry == entries[0]) return team.one([&] { chunk_exits[now] = chunk_exits[earlier]; });

    team.each([&](uint32_t thread) {
      shared.tables.prepare(spec, memory, thread);
      shared.stale[thread] = static_cast<uint8_t>(thread);
      if (thread == 0) shared.stale_counts[0] = pass == 0 ? slices : 1;
    });
    team.each([&](uint32_t thread) {
      shared.blocks[thread] = pass != 0 && thread < slices ? blocks[thread] : 0;
      if (thread >= slices) return;
      if (pass == 0) {
        shared.entries[thread] = guess_entry(spec, memory, first + thread, shared);
      } else {
        shared.entries[thread] = thread == 0 ? entry : entries[thread];
        // Until a slice is read again, it leaves as the next one was entered.
        shared.exits[thread] = thread + 1 < slices ? entries[thread + 1] : chunk_exits[earlier];
      }
    });
    settle(team, spec, first, slices, memory, shared);

    team.each([&](uint32_t thread) {
      if (thread >= slices) return;
      entries[thread] = shared.entries[thread];
      blocks[thread] = shared.blocks[thread];
    });
    team.scan(shared.blocks);
    team.one([&] {
      chunk_exits[now] = shared.exits[slices - 1];
      spec.chunk_blocks.in(memory)[chunk] = shared.blocks[kTeamSize - 1];
    });
  }

  HISTO_SHARED static SliceState guess_entry(const Spec& spec, const Memory& memory, uint32_t slice,
                                             const Shared& shared) {
    if (slice == 0) return {};
    SliceWalker walker(spec, memory, shared.tables, slice * kSliceBytes - kLeadBytes, {});
    walker.walk(kLeadBytes, [](const Bytes16&) {});
    return walker.state();
  }

  // The first stale slice is a later one in each round, so there are at most kTeamSize rounds.
  template <typename Team>
  HISTO_SHARED static void settle(const Team& team, const Spec& spec, uint32_t first, uint32_t slices,
                                  const Memory& memory, Shared& shared) {
    for (uint32_t round = 0; shared.stale_counts[round % 2] != 0; ++round) {
      const uint32_t stale_count = shared.stale_counts[round % 2];
      uint32_t& next_count = shared.stale_counts[(round + 1) % 2];
      team.each([&](uint32_t thread) {
        if (thread == 0) next_count = 0;
        if (thread < stale_count) mark_blocks(spec, memory, first, shared.stale[thread], shared);
      });
      team.each([&](uint32_t slice) {
        if (slice + 1 >= slices || shared.exits[slice] == shared.entries[slice + 1]) return;
        shared.entries[slice + 1] = shared.exits[slice];
        shared.stale[team.add(next_count, 1U)] = static_cast<uint8_t>(slice + 1);
      });
    }
  }

  HISTO_SHARED static void mark_blocks(const Spec& spec, const Memory& memory, uint32_t first, uint32_t slice,
                                       Shared& shared) {
    const uint32_t first_byte = (first + slice) * kSliceBytes;
    Bytes16* next = spec.marks_of(first + slice, memory);
    const uint32_t pitch = spec.most_slices;
    uint32_t blocks = 0;
    SliceWalker walker(spec, memory, shared.tables, first_byte, shared.entries[slice]);
    walker.walk(kSliceBytes, [&](const Bytes16& marks) {
      *next = marks;
      next += pitch;
      HISTO_UNROLL
      for (const uint32_t word : marks.words) blocks += count_ones(word);
    });
    shared.exits[slice] = walker.state();
    shared.blocks[slice] = blocks;
  }
};

}  // namespace histo::jpeg
