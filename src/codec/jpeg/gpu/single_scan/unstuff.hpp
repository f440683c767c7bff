#pragma once

// Stages 2 and 3: take the stuffed zeros and the restart markers out of the scan, and find its end.

#include "codec/jpeg/gpu/single_scan/job.hpp"

namespace histo::jpeg {

// One thread's bytes of the file. Bit i of each mask is for byte i.
struct Piece {
  static constexpr uint32_t kFirstRestart = 0xD0;
  static constexpr uint32_t kEndOfImage = 0xD9;

  Bytes16 bytes{};
  uint32_t data = 0;
  uint32_t restarts = 0;  // at the marker's 0xFF
  uint32_t end = 0;       // any other marker, or the end of the file; the masks stop before it

  HISTO_SHARED Piece(const Job& job, const uint8_t* file, uint32_t start) {
    if (start < job.file_bytes) bytes = *reinterpret_cast<const Bytes16*>(file + start);
    // Bit i + 1 is for byte i here, to hold a neighbour on either side.
    uint32_t is_ff = 0;
    uint32_t is_zero = 0;
    uint32_t is_restart = 0;
    const auto classify = [&](uint32_t bit, uint32_t value) {
      is_ff |= (value == 0xFF ? 1U : 0U) << bit;
      is_zero |= (value == 0 ? 1U : 0U) << bit;
      is_restart |= ((value & ~7U) == kFirstRestart ? 1U : 0U) << bit;
    };
    if (start < job.file_bytes) classify(0, file[start - 1]);
    HISTO_UNROLL
    for (uint32_t i = 0; i < kPieceBytes; ++i) classify(i + 1, byte(i));
    if (start + kPieceBytes < job.file_bytes) classify(kPieceBytes + 1, file[start + kPieceBytes]);

    // The scan's header ends with a zero, so no 0xFF before the scan reaches into it.
    const uint32_t in_file = below(job.file_bytes, start);
    const uint32_t in_scan = ~below(job.scan_offset, start) & 0xFFFFU;
    const uint32_t marks = is_ff >> 1;
    const uint32_t stuffed = marks & is_zero >> 2 & in_file >> 1;
    const uint32_t restart_marks = marks & is_restart >> 2 & in_file >> 1;
    const uint32_t ends = ((marks & ~stuffed & ~restart_marks) | ~in_file) & in_scan;
    end = ends & (0U - ends);
    const uint32_t counted = (end - 1) & in_scan;
    data = ~is_ff & ~restart_marks & counted;
    restarts = restart_marks & counted;
  }

  HISTO_SHARED uint32_t byte(uint32_t i) const { return bytes.words[i / 4] >> (i % 4 * 8) & 0xFFU; }
  HISTO_SHARED ByteSum sum() const { return {count_ones(data), count_ones(restarts), end}; }

 private:
  // The mask of the piece's bytes, and the one after them, that lie before `offset`.
  HISTO_SHARED static uint32_t below(uint32_t offset, uint32_t start) {
    return (1U << lesser(offset - lesser(offset, start), kPieceBytes + 1)) - 1;
  }
};

HISTO_SHARED uint32_t piece_start(const Job& job, uint32_t tile, uint32_t thread) {
  return job.first_tile_byte() + tile * kTileBytes + thread * kPieceBytes;
}

struct MeasureTiles {
  static constexpr const char* kName = "kernel JPEG measure";
  static constexpr Split kSplit = kTiles;
  struct Shared {
    ByteSum sums[kTeamSize];
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t tile, const Memory& memory,
                               Shared& shared) const {
    team.each([&](uint32_t thread) {
      shared.sums[thread] = Piece(job, memory.payload, piece_start(job, tile, thread)).sum();
    });
    team.scan(shared.sums);
    team.one([&] { job.tile_sums.in(memory)[tile] = shared.sums[kTeamSize - 1]; });
  }
};

struct Unstuff {
  static constexpr const char* kName = "kernel JPEG unstuff";
  static constexpr Split kSplit = kTiles;
  struct Shared {
    ByteSum sums[kTeamSize];
    Bytes16 bytes[kTeamSize];
    uint32_t data[kTeamSize];
    uint8_t kept[kTileBytes];
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t tile, const Memory& memory,
                               Shared& shared) const {
    const ByteSum before = sum_in_order(team, job.tile_sums.in(memory), tile, shared.sums);
    if (before.has_ended != 0) return;
    const uint8_t* file = memory.payload;
    team.each([&](uint32_t thread) {
      const Piece piece(job, file, piece_start(job, tile, thread));
      shared.sums[thread] = piece.sum();
      shared.bytes[thread] = piece.bytes;
      shared.data[thread] = piece.data;
    });
    team.scan(shared.sums);

    team.each([&](uint32_t thread) {
      const ByteSum in_tile = thread == 0 ? ByteSum{} : shared.sums[thread - 1];
      if (in_tile.has_ended != 0) return;
      const Bytes16 bytes = shared.bytes[thread];
      const uint32_t data = shared.data[thread];
      uint32_t at = in_tile.data_bytes;
      HISTO_UNROLL
      for (uint32_t i = 0; i < kPieceBytes; ++i) {
        if ((data >> i & 1U) != 0)
          shared.kept[at++] = static_cast<uint8_t>(bytes.words[i / 4] >> (i % 4 * 8));
      }
      if (shared.sums[thread].restarts != in_tile.restarts || shared.sums[thread].has_ended != 0) {
        note_markers(job, memory, piece_start(job, tile, thread), before + in_tile);
      }
    });

    team.each([&](uint32_t thread) {
      auto* stream = reinterpret_cast<uint8_t*>(job.stream.in(memory));
      for (uint32_t i = thread; i < shared.sums[kTeamSize - 1].data_bytes; i += kTeamSize) {
        stream[(before.data_bytes + i) ^ 3U] = shared.kept[i];  // the first byte is a word's highest
      }
    });
  }

  // The markers must be the restarts in their order, then the end of the image.
  HISTO_SHARED static void note_markers(const Job& job, const Memory& memory, uint32_t start,
                                        ByteSum before) {
    const uint8_t* file = memory.payload;
    const Piece piece(job, file, start);
    const uint32_t intervals = job.intervals;
    uint32_t interval = before.restarts;
    for (uint32_t markers = piece.restarts | piece.end; markers != 0; markers &= markers - 1, ++interval) {
      const uint32_t earlier = (markers & (0U - markers)) - 1;
      const uint32_t second_byte = start + count_ones(earlier) + 1;
      const uint32_t expected =
          interval + 1 == intervals ? Piece::kEndOfImage : Piece::kFirstRestart + interval % 8;
      if (interval >= intervals || second_byte >= job.file_bytes || file[second_byte] != expected) {
        return job.reject(memory);
      }
      job.interval_ends.in(memory)[interval] = 8 * (before.data_bytes + count_ones(piece.data & earlier));
    }
  }
};

}  // namespace histo::jpeg
