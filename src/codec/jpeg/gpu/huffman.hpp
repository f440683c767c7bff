#pragma once

// Stage 1: turns an image's Huffman codes into lookup tables. Also how the later stages read a symbol.

#include "codec/jpeg/gpu/job.hpp"

namespace histo::jpeg {

// A code word and the value bits behind it.
struct Symbol {
  // Two special advances. Both end the block.
  static constexpr uint32_t kEndOfBlock = kBlockSize;
  static constexpr uint32_t kNoCodeWord = kBlockSize + 1;

  uint32_t packed;  // never zero, and fits in 16 bits

  HISTO_SHARED static Symbol of(uint32_t bits, uint32_t value_bits, uint32_t advance) {
    return {bits | value_bits << 5 | advance << 9};
  }
  HISTO_SHARED uint32_t bits() const { return packed & 31U; }  // of both
  HISTO_SHARED uint32_t value_bits() const { return packed >> 5 & 15U; }
  // In zigzag order, past its coefficient.
  HISTO_SHARED uint32_t advance() const { return packed >> 9; }

  // `window` is the 32 bits from the symbol's start.
  HISTO_SHARED int32_t value(uint32_t window) const {
    const uint32_t all_ones = (1U << value_bits()) - 1;
    const uint32_t raw = window >> (32 - bits()) & all_ones;
    return static_cast<int32_t>(raw > all_ones / 2 ? raw : raw - all_ones);
  }
};

HISTO_SHARED Symbol search_code(const HuffmanCode& code, uint32_t next_16_bits) {
  const uint32_t shorter =
      partition_point(kMaxCodeBits, [&](unsigned n) { return code.limit[n] <= next_16_bits; });
  if (shorter == kMaxCodeBits) return Symbol::of(kMaxCodeBits, 0, Symbol::kNoCodeWord);
  const uint32_t word_bits = shorter + 1;
  const uint32_t word = next_16_bits >> (kMaxCodeBits - word_bits);
  const uint32_t symbol = code.symbols[(word + code.symbol_shift[shorter]) % 256];
  const uint32_t zeros = symbol >> 4;
  const uint32_t value_bits = symbol & 15U;
  const bool ends_block = !code.is_dc && value_bits == 0 && zeros != 15;
  return Symbol::of(word_bits + value_bits, value_bits, ends_block ? Symbol::kEndOfBlock : zeros + 1);
}

// `lookup` was built from `code`.
HISTO_SHARED Symbol read_symbol(const HuffmanLookup& lookup, const HuffmanCode& code, uint32_t window) {
  using L = HuffmanLookup;
  const uint32_t next = window >> 16;
  const uint32_t entry =
      lookup.entries[next >= L::kTailStart ? next - L::kTailStart + L::kHeadSize : next >> L::kHeadShift];
  return entry != 0 ? Symbol{entry} : search_code(code, next);
}

// The 32 bits that begin `bit` (modulo 32) bits into `first`.
HISTO_SHARED uint32_t window_of(uint32_t first, uint32_t second, uint32_t bit) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(second, first, bit);
#else
  return static_cast<uint32_t>((uint64_t{first} << 32 | second) << (bit % 32) >> 32);
#endif
}

// One thread's share of a team's copy.
HISTO_SHARED void copy_lookups(const HuffmanLookup* from, uint32_t count, HuffmanLookup* to,
                               uint32_t thread) {
  for (uint32_t i = thread; i < count * (sizeof(HuffmanLookup) / sizeof(Bytes16)); i += kTeamSize) {
    reinterpret_cast<Bytes16*>(to)[i] = reinterpret_cast<const Bytes16*>(from)[i];
  }
}

struct BuildLookups {
  static constexpr const char* kName = "kernel JPEG tables";
  static constexpr Split kSplit = kImages;
  struct Shared {
    HuffmanCode code;
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t /*share*/, const Memory& memory,
                               Shared& shared) const {
    using L = HuffmanLookup;
    for (uint32_t c = 0; c < job.frame.code_count; ++c) {
      team.each([&](uint32_t thread) {
        for (uint32_t i = thread; i < sizeof(HuffmanCode); i += kTeamSize) {
          reinterpret_cast<uint8_t*>(&shared.code)[i] =
              reinterpret_cast<const uint8_t*>(&job.frame.codes[c])[i];
        }
      });
      team.each([&](uint32_t thread) {
        for (uint32_t i = thread; i < L::kHeadSize + L::kTailSize; i += kTeamSize) {
          const bool in_head = i < L::kHeadSize;
          const Symbol symbol =
              search_code(shared.code, in_head ? i << L::kHeadShift : i - L::kHeadSize + L::kTailStart);
          const bool is_certain =
              !in_head || symbol.bits() - symbol.value_bits() <= kMaxCodeBits - L::kHeadShift;
          job.lookups.in(memory)[c].entries[i] = static_cast<uint16_t>(is_certain ? symbol.packed : 0);
        }
      });
    }
  }
};

}  // namespace histo::jpeg
