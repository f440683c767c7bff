#pragma once

// How the work on a JPEG of one scan is laid out.

#include "codec/jpeg/huffman.hpp"

namespace histo::jpeg {

// A thread unstuffs one piece, with a bit of a mask for each byte.
constexpr uint32_t kPieceBytes = 64;
constexpr uint32_t kTileBytes = kTeamSize * kPieceBytes;
// A thread synchronises one slice, and a team one chunk of them.
constexpr uint32_t kSliceBytes = 512;
constexpr uint32_t kSliceBits = 8 * kSliceBytes;
// It starts this far before its slice, so that it has mostly fallen into step when it gets there.
constexpr uint32_t kLeadBytes = 256;
// The most that one block can take. A reader that has gone astray stays within this much behind the stream.
constexpr uint32_t kMostBlockBytes = 4 * kBlockSize;
// Each pass carries the true state at least one chunk further. An image that needs more goes to the CPU.
constexpr uint32_t kSyncPasses = 3;
// A thread decodes several blocks, which pays for finding its image and fetching the table.
constexpr uint32_t kBlocksInGroup = 4 * kTeamSize;

// The decoder's state between two symbols.
struct SliceState {
  uint16_t packed;

  HISTO_SHARED static SliceState of(uint32_t bit, uint32_t zigzag, uint32_t block_in_mcu) {
    return {static_cast<uint16_t>(bit | zigzag << 5 | block_in_mcu << 11)};
  }
  HISTO_SHARED uint32_t bit() const { return packed & 31U; }  // from the start of the slice
  HISTO_SHARED uint32_t zigzag() const { return packed >> 5 & 63U; }
  HISTO_SHARED uint32_t block_in_mcu() const { return packed >> 11; }
  HISTO_SHARED bool operator==(const SliceState& other) const { return packed == other.packed; }
};

// What a stretch of the file holds, up to the marker that ends the scan.
struct ByteSum {
  uint32_t data_bytes;
  uint32_t restarts;
  uint32_t has_ended;

  HISTO_SHARED ByteSum operator+(const ByteSum& next) const {
    if (has_ended != 0) return *this;
    return {data_bytes + next.data_bytes, restarts + next.restarts, next.has_ended};
  }
};

// What comes before a block's AC symbols.
struct alignas(4) BlockHead {
  int16_t dc;  // the difference, until it has been predicted
  uint8_t bits;
  uint8_t most_padding;  // the bits that may lie between the block and the next
};

// A small number for each block of an MCU, in one register.
struct PerBlock {
  static constexpr uint32_t kBits = 2;

  uint32_t packed;

  HISTO_SHARED uint32_t operator[](uint32_t block) const { return packed >> (kBits * block) & 3U; }
  void set(uint32_t block, uint32_t value) { packed |= value << (kBits * block); }
};

struct BlockCodes {
  HuffmanCode dc;
  HuffmanCode ac;
};

// A stride is several symbols of one block, which are skipped as if they were one.
struct BlockLookups {
  // How far the symbols of a stride may advance before its last one.
  static constexpr uint32_t kMostLead = 7;

  HuffmanLookup first_strides;  // from the DC symbol on
  HuffmanLookup strides;
  HuffmanLookup ac;

  // Near the block's end, a stride might reach into the next.
  HISTO_SHARED const HuffmanLookup& at(uint32_t zigzag) const {
    return zigzag == 0 ? first_strides : zigzag + kMostLead < kBlockSize ? strides : ac;
  }
};

struct Spec {
  SpecHead head;
  uint32_t file_bytes;        // the payload is the file
  uint32_t scan_offset;       // of the entropy-coded data
  uint32_t mcus_in_interval;  // between restart markers; all if there are none
  uint32_t intervals;
  PerBlock code_of;
  uint32_t code_count;
  uint32_t most_slices;

  ScratchArray<BlockLookups> lookups;
  ScratchArray<ByteSum> tile_sums;
  ScratchArray<uint32_t> stream;         // unstuffed, the first bit highest in each word
  ScratchArray<uint32_t> interval_ends;  // in bits; the last is the stream's end
  ScratchArray<Bytes16> marks;           // see marks_of()
  ScratchArray<SliceState> slice_entries;
  ScratchArray<SliceState> chunk_exits;  // two for each chunk: a pass reads one and writes the other
  ScratchArray<uint32_t> slice_blocks;   // how many start in it
  ScratchArray<uint32_t> chunk_blocks;
  ScratchArray<uint32_t> block_starts;  // in bits, and then the stream's end
  ScratchArray<BlockHead> block_heads;

  Frame frame;
  BlockCodes codes[kMaxComponents];
  RowsSpec rows;

  HISTO_SHARED uint32_t first_tile_byte() const {
    return scan_offset / kPayloadAlignment * kPayloadAlignment;
  }
  HISTO_SHARED uint32_t stream_bits(const Memory& memory) const {
    return interval_ends.in(memory)[intervals - 1];
  }

  // A bit for each of a slice's, lowest first, which is set where a block starts. Its next 16 bytes lie
  // `most_slices` further on, so that the threads of a warp have theirs side by side.
  HISTO_SHARED Bytes16* marks_of(uint32_t slice, const Memory& memory) const {
    return marks.in(memory) + slice;
  }

  // Zero for a chunk past the end: there are teams for the whole file, and the stream is shorter.
  HISTO_SHARED uint32_t slices_in_chunk(const Memory& memory, uint32_t chunk) const {
    const uint32_t all = stream_bits(memory) / kSliceBits + 1;
    return lesser(kTeamSize, all - lesser(all, chunk * kTeamSize));
  }

  HISTO_SHARED void reject(const Memory& memory) const { head.target.reject(memory); }
  HISTO_SHARED bool is_rejected(const Memory& memory) const { return head.target.is_rejected(memory); }
};

// The sum of `count` items, in their order. `shared` has room for kTeamSize.
template <typename Team, typename Sum>
HISTO_SHARED Sum sum_in_order(const Team& team, const Sum* items, uint32_t count, Sum* shared) {
  if (count == 0) return Sum{};
  const uint32_t share = divide_up(count, kTeamSize);
  team.each([&](uint32_t thread) {
    Sum sum{};
    for (uint32_t i = thread * share; i < lesser(count, (thread + 1) * share); ++i) sum = sum + items[i];
    shared[thread] = sum;
  });
  team.scan(shared);
  const Sum total = shared[kTeamSize - 1];
  wait_for_all(team);  // before `shared` is used again
  return total;
}

}  // namespace histo::jpeg
