#pragma once

// How the work on a JPEG of one scan is laid out.

#include "codec/jpeg/gpu/huffman.hpp"

namespace histo::jpeg {

// A thread unstuffs one aligned load.
constexpr uint32_t kPieceBytes = 16;
constexpr uint32_t kTileBytes = kTeamSize * kPieceBytes;
// A thread decodes one slice. Most synchronise within their own length, and a chunk fits in shared memory.
constexpr uint32_t kSliceBytes = 128;
constexpr uint32_t kSliceBits = 8 * kSliceBytes;
// A team starts this many slices before its own, so that it has nearly always synchronised when it gets
// there.
constexpr uint32_t kLeadSlices = 16;
constexpr uint32_t kSlicesInChunk = kTeamSize - kLeadSlices;
// Each pass carries the true state at least one chunk further. An image that needs more goes to the CPU.
constexpr uint32_t kSyncPasses = 3;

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

// What a stretch of slices holds.
struct alignas(16) SliceSum {
  static constexpr uint32_t kDcBits = 21;

  uint64_t dc;  // the sum of each component's DC differences since the last restart, kDcBits apiece
  uint32_t blocks;
  uint32_t has_restarted;

  HISTO_SHARED SliceSum operator+(const SliceSum& next) const {
    return {next.has_restarted != 0 ? next.dc : dc + next.dc, blocks + next.blocks,
            has_restarted | next.has_restarted};
  }
};

struct alignas(8) BlockStart {
  uint32_t ac_bit;  // in the unstuffed stream
  int32_t dc;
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

struct BlockLookups {
  // How far the symbols of a stride may advance before its last one.
  static constexpr uint32_t kMostLead = 7;

  uint16_t dc[HuffmanLookup::kSize];       // a head alone
  uint16_t strides[HuffmanLookup::kSize];  // a head that skips several AC symbols at once
  HuffmanLookup ac;

  // The head to use at a place in the block. Near its end, a stride might reach into the next.
  HISTO_SHARED const uint16_t* head_at(uint32_t zigzag) const {
    return zigzag + kMostLead < kBlockSize ? strides : ac.head;
  }
};

struct Job {
  JobHead head;
  uint32_t file_bytes;          // the payload is the file
  uint32_t scan_offset;         // of the entropy-coded data
  uint32_t blocks_in_interval;  // between restart markers; all blocks if there are none
  uint32_t intervals;
  PerBlock component_of;
  PerBlock code_of;
  uint32_t code_count;

  ScratchArray<BlockLookups> lookups;
  ScratchArray<ByteSum> tile_sums;
  ScratchArray<uint32_t> stream;         // unstuffed, the first bit highest in each word
  ScratchArray<uint32_t> interval_ends;  // in bits; the last is the stream's end
  ScratchArray<SliceState> slice_entries;
  ScratchArray<SliceSum> slice_sums;
  ScratchArray<SliceState> chunk_exits;      // two for each chunk: a pass reads one and writes the other
  ScratchArray<SliceSum> synchronised_sums;  // of each chunk
  ScratchArray<SliceSum> chunk_sums;         // the same array, unless the blocks look alike
  ScratchArray<BlockStart> block_starts;     // in the order of the stream

  Frame frame;
  BlockCodes codes[kMaxComponents];

  HISTO_SHARED bool blocks_look_alike() const { return code_count == 1 && frame.component_count > 1; }
  HISTO_SHARED uint32_t first_tile_byte() const { return scan_offset / kPieceBytes * kPieceBytes; }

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
