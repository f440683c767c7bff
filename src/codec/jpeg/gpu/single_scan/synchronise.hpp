#pragma once

// Stage 4: finds the state in which each slice is entered.
//
// Every slice is first read from a guess. A Huffman decoder that starts wrongly soon falls into step, so most
// slices leave in the true state all the same. Each round reads again those whose entry has changed.

#include "codec/jpeg/gpu/single_scan/slices.hpp"

namespace histo::jpeg {

struct Synchronise {
  static constexpr const char* kName = "kernel JPEG synchronise";
  static constexpr Split kSplit = kChunks;
  static size_t spare_bytes(uint32_t codes) { return Chunk::spare_bytes(codes); }
  struct Shared {
    SliceState entries[kTeamSize + 1];
    SliceState exits[kTeamSize];
    uint8_t stale[kTeamSize];  // the slices to read in this round, packed so that few warps are busy
    uint32_t stale_counts[2];  // by the round's parity
    union {
      SliceSum sums[kTeamSize];
      Chunk chunk;
    };
  };

  // The slices that a team reads. The first `lead` belong to the chunk before.
  struct Span {
    uint32_t first;
    uint32_t lead;
    uint32_t slices;
  };

  uint32_t pass;

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t chunk, const Memory& memory,
                               Shared& shared) const {
    if (job.is_rejected(memory)) return;
    const uint32_t own_slices = slices_in_chunk(job, memory, chunk);
    if (own_slices == 0) return;
    const uint32_t lead = pass == 0 && chunk != 0 ? kLeadSlices : 0;
    const Span span{chunk * kSlicesInChunk - lead, lead, lead + own_slices};
    SliceState* entries = job.slice_entries.in(memory) + span.first;
    SliceState* chunk_exits = job.chunk_exits.in(memory);
    const uint32_t now = 2 * chunk + pass % 2;
    const uint32_t earlier = now ^ 1U;

    const SliceState entry = pass == 0 || chunk == 0 ? SliceState{} : chunk_exits[earlier - 2];
    if (pass != 0 && entry == entries[0]) return team.one([&] { chunk_exits[now] = chunk_exits[earlier]; });

    team.each([&](uint32_t thread) {
      shared.chunk.load(job, memory, span.first, span.slices, thread);
      if (thread >= span.slices) return;
      // Until a slice is read again, it leaves as the next one was entered.
      SliceState exit{};
      if (pass != 0) exit = thread + 1 < span.slices ? entries[thread + 1] : chunk_exits[earlier];
      shared.exits[thread] = shared.entries[thread + 1] = exit;
      shared.stale[thread] = static_cast<uint8_t>(thread);
      if (thread != 0) return;
      shared.entries[0] = entry;
      shared.stale_counts[0] = pass == 0 ? span.slices : 1;
    });
    settle(team, job, span, memory, shared);

    team.each([&](uint32_t thread) {
      const bool is_own = thread >= span.lead && thread < span.slices;
      if (is_own) entries[thread] = shared.entries[thread];
      shared.sums[thread] = is_own ? job.slice_sums.in(memory)[span.first + thread] : SliceSum{};
    });
    team.scan(shared.sums);
    team.one([&] {
      chunk_exits[now] = shared.entries[span.slices];
      job.synchronised_sums.in(memory)[chunk] = shared.sums[kTeamSize - 1];
    });
  }

  // The first stale slice is a later one in each round, so there are at most kTeamSize rounds.
  template <typename Team>
  HISTO_SHARED static void settle(const Team& team, const Job& job, Span span, const Memory& memory,
                                  Shared& shared) {
    const uint32_t period = job.blocks_look_alike() ? 1 : job.frame.blocks_in_mcu;
    for (uint32_t round = 0; shared.stale_counts[round % 2] != 0; ++round) {
      const uint32_t stale_count = shared.stale_counts[round % 2];
      uint32_t& next_count = shared.stale_counts[(round + 1) % 2];
      team.each([&](uint32_t thread) {
        if (thread == 0) next_count = 0;
        if (thread >= stale_count) return;
        const uint32_t slice = shared.stale[thread];
        SliceSummer summer;
        shared.exits[slice] =
            walk_slice(job, memory, shared.chunk, span.first, slice, shared.entries[slice], period, summer);
        if (slice >= span.lead) job.slice_sums.in(memory)[span.first + slice] = summer.sum;
      });
      team.each([&](uint32_t slice) {
        if (slice >= span.slices || shared.exits[slice] == shared.entries[slice + 1]) return;
        shared.entries[slice + 1] = shared.exits[slice];
        if (slice + 1 < span.slices) shared.stale[team.add(next_count, 1U)] = static_cast<uint8_t>(slice + 1);
      });
    }
  }
};

}  // namespace histo::jpeg
