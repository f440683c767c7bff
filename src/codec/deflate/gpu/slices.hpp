#pragma once

// Finds where the first token of each slice of a window starts, and how many bytes the slice gives.
//
// A Huffman decoder that starts at a wrong bit soon falls into step. So every slice is read from a guess, and
// each round reads again those that were not entered where the one before was left.

#include "codec/deflate/gpu/window.hpp"

namespace histo::deflate {

struct Slices {
  // A guess starts this far before its slice, which leaves few for the second round.
  static constexpr uint32_t kLeadBits = 6 * 32;
  static constexpr uint32_t kNone = kTeamSize;

  struct Exit {
    uint32_t packed;

    HISTO_SHARED uint32_t bit() const { return packed >> 2; }
    HISTO_SHARED Symbol::Kind last_token() const { return static_cast<Symbol::Kind>(packed & 3U); }
    HISTO_SHARED bool has_stopped() const { return last_token() >= Symbol::kEnd; }
  };

  struct Round {
    uint32_t first_stopped;
    uint32_t first_stale;
    uint32_t stale_count;
  };

  uint32_t entries[kTeamSize];
  Exit exits[kTeamSize];
  uint32_t bytes[kTeamSize];  // in the end, of a slice and all before it
  uint8_t stale[kTeamSize];   // packed, so that few warps are busy
  Round rounds[2];

  // Gives the last slice that belongs to the block. Each round is taken from `effort_left`, and none is given
  // if that runs out. The first stale slice is a later one in each round.
  template <typename Team>
  HISTO_SHARED uint32_t settle(const Team& team, const Window& window, uint32_t first_bit,
                               uint32_t slice_bits, uint32_t count, int32_t& effort_left) {
    team.each([&](uint32_t slice) {
      if (slice >= count) return;
      uint32_t bit = slice == 0 ? first_bit : slice * slice_bits - kLeadBits;
      while (bit < slice * slice_bits) bit += window.token_at(bit).bits;
      entries[slice] = bit;
      read(window, slice, slice_bits);
      if (slice == 0) rounds[0] = {kNone, kNone, 0};
    });
    for (uint32_t number = 0; --effort_left >= 0; ++number) {
      Round& round = rounds[number % 2];
      team.each([&](uint32_t slice) {
        if (slice < count) compare(team, slice, round);
      });
      if (round.stale_count == 0 || round.first_stale > round.first_stopped) {
        const uint32_t last = lesser(round.first_stopped, count - 1);
        team.each([&](uint32_t slice) {
          if (slice > last) bytes[slice] = 0;
        });
        team.scan(bytes);
        return last;
      }
      team.each([&](uint32_t thread) {
        if (thread < round.stale_count) read(window, stale[thread], slice_bits);
        if (thread == 0) rounds[(number + 1) % 2] = {kNone, kNone, 0};
      });
    }
    return kNone;
  }

 private:
  HISTO_SHARED void read(const Window& window, uint32_t slice, uint32_t slice_bits) {
    const uint32_t end = (slice + 1) * slice_bits;
    uint32_t bit = entries[slice];
    uint32_t length = 0;
    Symbol::Kind kind = Symbol::kLiteral;
    while (bit < end) {
      const Token token = window.token_at(bit);
      bit += token.bits;
      kind = token.kind;
      if (kind >= Symbol::kEnd) break;
      length += token.length;
    }
    exits[slice] = {bit << 2 | kind};
    bytes[slice] = length;
  }

  template <typename Team>
  HISTO_SHARED void compare(const Team& team, uint32_t slice, Round& round) {
    if (exits[slice].has_stopped()) team.lower(round.first_stopped, slice);
    if (slice == 0 || exits[slice - 1].has_stopped() || exits[slice - 1].bit() == entries[slice]) return;
    entries[slice] = exits[slice - 1].bit();
    stale[team.add(round.stale_count, 1U)] = static_cast<uint8_t>(slice);
    team.lower(round.first_stale, slice);
  }
};

}  // namespace histo::deflate
