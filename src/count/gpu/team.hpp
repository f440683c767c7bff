#pragma once

// What a GPU decoder's stages are written against. docs/gpu-decoders.md has an example.
//
// A stage is a function that a team of kTeamSize threads runs on one share of one spec. On a GPU a team is a
// thread block; in the tests it is a loop. A Team offers:
//   each(f)           calls f(thread) for every thread, then waits for all
//   each_in_warp(f)   the same, but a thread waits only for those of its warp
//   one(f)            calls f() on one thread, and does not wait
//   scan(items)       replaces kTeamSize shared items by their running sums, then waits for all
//   any(flag)         whether any thread's flag is set
//   add(total, n)     an atomic sum, which returns the old value
//   lower(least, n)   an atomic minimum
//   claim(word, was, now)   an atomic exchange if `word` holds `was`, which returns the old value
//   Local<T>          a T for each thread, by [thread], which outlasts one call of each()
// Code outside each() runs on every thread, so it only reads shared memory, and not what the next each()
// writes.
//
// A stage whose work is mostly serial may declare `kThreads`, a smaller multiple of kWarpSize, and then does
// without scan().

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/host_device.hpp"

#ifdef __CUDA_ARCH__
#define HISTO_NO_UNROLL _Pragma("unroll 1")
#else
#define HISTO_NO_UNROLL
#endif

namespace histo {

constexpr uint32_t kTeamSize = 256;
// Threads that take different branches wait for each other only within a warp.
constexpr uint32_t kWarpSize = 32;
// The ways in which a spec may be shared out among teams: by its decoder, and with those of rows.hpp.
constexpr uint32_t kMostDecoderSplits = 5;
constexpr uint32_t kMaxSplits = kMostDecoderSplits + 6;

HISTO_SHARED uint32_t byte_of(uint32_t word, uint32_t number) { return word >> (8 * number) & 0xFFU; }

template <typename To, typename From>
HISTO_SHARED To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to{};
  memcpy(&to, &from, sizeof to);
  return to;
}

template <typename Team>
HISTO_SHARED void wait_for_all(const Team& team) {
  team.each([](uint32_t) {});
}

// What a spec's offsets refer to.
struct Memory {
  const uint8_t* payload;  // what its plan gathered, aligned and padded to kPayloadAlignment
  uint8_t* scratch;        // not cleared
  uint8_t* results;        // this and the next start as zeros
  uint8_t* tables;
  uint8_t* pools;
  char* packed;  // the whole batch's bins, of which `packed_bytes` are taken
  uint32_t* packed_bytes;
};

constexpr uint32_t kPayloadAlignment = 16;
constexpr uint32_t kScratchAlignment = 128;

template <typename T>
struct PayloadList {
  uint32_t offset;
  uint32_t count;

  HISTO_SHARED const T* in(const Memory& memory) const {
    return reinterpret_cast<const T*>(memory.payload + offset);
  }
};

template <typename T>
struct ScratchArray {
  uint64_t offset;

  HISTO_SHARED T* in(const Memory& memory) const { return reinterpret_cast<T*>(memory.scratch + offset); }

  // Takes its place behind the `used` bytes of a part's scratch memory.
  void allot(uint64_t count, uint64_t& used) {
    offset = used;
    used += round_up<uint64_t>(count * sizeof(T), kScratchAlignment);
  }
};

// Where a file's counts go, under the keys of its TableShape. A pool cannot give counts back, so a decoder
// adds none before the stage in which it could last reject the file has ended.
struct Target {
  enum class Home : uint32_t { pools, results, tables };

  uint64_t rejected;  // a uint32_t in the results
  uint64_t table;
  // In the results: FloatSums for each channel of each share. Integers have at most one share, for `ignored`.
  uint64_t sums;
  Home home;

  // Leaves the file to the CPU.
  HISTO_SHARED void reject(const Memory& memory) const {
    *reinterpret_cast<uint32_t*>(memory.results + rejected) = 1;
  }
  HISTO_SHARED bool is_rejected(const Memory& memory) const {
    return *reinterpret_cast<const uint32_t*>(memory.results + rejected) != 0;
  }

  template <typename Team>
  HISTO_SHARED void add(const Team& team, const Memory& memory, uint32_t key, uint32_t count) const {
    if (home == Home::pools) {
      team.add(reinterpret_cast<unsigned long long*>(memory.pools + table)[key], 0ULL + count);
    } else {
      uint8_t* base = home == Home::results ? memory.results : memory.tables;
      team.add(reinterpret_cast<uint32_t*>(base + table)[key], count);
    }
  }
};

// Specs read what those of an earlier turn have kept. A decoder's go first, and need not say so.
enum class Turn : uint8_t { decoders, marks, classes, packing };

// The first member of every decoder's Spec. A decoder leaves it zeros, and SpecList fills it in.
struct SpecHead {
  uint32_t first_team[kMaxSplits];  // in its parcel
  uint64_t payload;
  uint64_t scratch;
  Target target;
};

}  // namespace histo
