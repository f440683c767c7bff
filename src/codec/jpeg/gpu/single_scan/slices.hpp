#pragma once

// Walks the symbols of one slice of the unstuffed stream, from a state that may be a guess.

#include <cstddef>

#include "codec/jpeg/gpu/single_scan/job.hpp"

namespace histo::jpeg {

// A team's slices, in shared memory.
struct Chunk {
  static constexpr uint32_t kWordsInSlice = kSliceBytes / sizeof(uint32_t);

  // Slices are columns, so that the threads of a warp read different banks. A symbol may reach into one more
  // word.
  uint32_t words[kWordsInSlice + 1][kTeamSize];
  BlockLookups lookups[kMaxComponents];  // last: only as many exist as an image of the batch has codes

  static size_t spare_bytes(uint32_t codes) { return (kMaxComponents - codes) * sizeof(BlockLookups); }

  HISTO_SHARED void load(const Job& job, const Memory& memory, uint32_t first_slice, uint32_t slices,
                         uint32_t thread) {
    copy_lookups(job.lookups.in(memory), job.code_count, lookups, thread);
    if (thread >= slices) return;
    const uint32_t* slice = job.stream.in(memory) + size_t{first_slice + thread} * kWordsInSlice;
    HISTO_UNROLL
    for (uint32_t i = 0; i < kWordsInSlice; i += 4) {
      const Bytes16 some = *reinterpret_cast<const Bytes16*>(slice + i);
      HISTO_UNROLL
      for (uint32_t j = 0; j < 4; ++j) words[i + j][thread] = some.words[j];
    }
    words[kWordsInSlice][thread] = slice[kWordsInSlice];
  }
};

HISTO_SHARED uint32_t slices_in_image(const Job& job, const Memory& memory) {
  return job.interval_ends.in(memory)[job.intervals - 1] / kSliceBits + 1;
}

// Zero for a chunk past the end: there are teams for the whole file, and the stream is shorter.
HISTO_SHARED uint32_t slices_in_chunk(const Job& job, const Memory& memory, uint32_t chunk) {
  const uint32_t all = slices_in_image(job, memory);
  return lesser(kSlicesInChunk, all - lesser(all, chunk * kSlicesInChunk));
}

// A synchronised chunk, and the running sums of its slices.
struct SummedChunk {
  SliceSum sums[kTeamSize];
  Chunk chunk;

  // Gives the sum of the chunks before it.
  template <typename Team>
  HISTO_SHARED SliceSum load(const Team& team, const Job& job, const Memory& memory,
                             const SliceSum* chunk_sums, uint32_t index) {
    const SliceSum before = sum_in_order(team, chunk_sums, index, sums);
    const uint32_t first = index * kSlicesInChunk;
    const uint32_t slices = slices_in_chunk(job, memory, index);
    team.each([&](uint32_t thread) {
      chunk.load(job, memory, first, slices, thread);
      sums[thread] = thread < slices ? job.slice_sums.in(memory)[first + thread] : SliceSum{};
    });
    team.scan(sums);
    return before;
  }

  HISTO_SHARED SliceSum sum_before(uint32_t slice, const SliceSum& before_chunk) const {
    return slice == 0 ? before_chunk : before_chunk + sums[slice - 1];
  }
};

// Reads the strides that start in the slice, and gives the state in which the next slice is entered. It tells
//   visitor.block(component, dc_difference, bit of the first AC symbol)
//   visitor.interval_end(interval, whether it came between two MCUs and after padding alone)
//   visitor.no_code_word()
template <typename Visitor>
HISTO_SHARED SliceState walk_slice(const Job& job, const Memory& memory, const Chunk& chunk,
                                   uint32_t first_slice, uint32_t column, SliceState entry,
                                   uint32_t blocks_in_mcu, Visitor& visitor) {
  const PerBlock component_of = job.component_of;
  const PerBlock code_of = job.code_of;
  const uint32_t intervals = job.intervals;
  const uint32_t* interval_ends = job.interval_ends.in(memory);
  const uint32_t origin = (first_slice + column) * kSliceBits;

  uint32_t bit = entry.bit();
  uint32_t zigzag = entry.zigzag();
  uint32_t block = entry.block_in_mcu();
  // An end at the very entry may have been seen by the slice before. Seeing it twice changes nothing.
  uint32_t interval =
      partition_point(intervals - 1, [&](unsigned i) { return interval_ends[i] < origin + bit; });
  uint32_t interval_end = interval_ends[interval] - origin;

  // Most of the decoder's time is spent in this loop. Only the table lookup waits for memory.
  uint32_t code = code_of[block];
  const uint16_t* head = zigzag == 0 ? chunk.lookups[code].dc : chunk.lookups[code].head_at(zigzag);
  uint32_t word = chunk.words[0][column];
  uint32_t next_word = chunk.words[1][column];
  while (bit < kSliceBits) {
    const uint32_t word_after = chunk.words[lesser(bit / 32 + 2, Chunk::kWordsInSlice)][column];
    const uint32_t window = window_of(word, next_word, bit);
    Symbol symbol{head[window >> HuffmanLookup::kHeadShift]};
    if (symbol.packed == 0) {
      symbol = zigzag == 0 ? search_code(job.codes[code].dc, window)
                           : chunk.lookups[code].ac.read_long(job.codes[code].ac, window);
      if (symbol.advance() == Symbol::kNoCodeWord && bit + symbol.bits() <= interval_end)
        visitor.no_code_word();
    }
    const uint32_t start = bit;
    bit += symbol.bits();
    // Padding is ones, which no code word is, so what is read there always runs past the end.
    if (bit > interval_end) {
      visitor.interval_end(interval, zigzag == 0 && block == 0 && interval_end - start < 8);
      bit = interval_end;
      zigzag = kBlockSize;
      block = blocks_in_mcu - 1;
      if (++interval == intervals) return {};
      interval_end = interval_ends[interval] - origin;
    }
    if (zigzag == 0) visitor.block(component_of[block], symbol.value(window), origin + bit);
    zigzag += symbol.advance();
    head = chunk.lookups[code].head_at(zigzag);
    if (zigzag >= kBlockSize) {
      zigzag = 0;
      block = block + 1 == blocks_in_mcu ? 0 : block + 1;
      code = code_of[block];
      head = chunk.lookups[code].dc;
    }
    if (((bit ^ start) & 32U) != 0) {
      word = next_word;
      next_word = word_after;
    }
  }
  return SliceState::of(bit % 32, zigzag, block);
}

// Adds up what a slice holds.
struct SliceSummer {
  SliceSum sum{};

  HISTO_SHARED void block(uint32_t component, int32_t dc_difference, uint32_t /*ac_bit*/) {
    sum.dc += static_cast<uint64_t>(int64_t{dc_difference}) << (SliceSum::kDcBits * component);
    ++sum.blocks;
  }
  HISTO_SHARED void interval_end(uint32_t /*interval*/, bool /*is_clean*/) {
    sum.dc = 0;
    sum.has_restarted = 1;
  }
  HISTO_SHARED void no_code_word() {}
};

}  // namespace histo::jpeg
