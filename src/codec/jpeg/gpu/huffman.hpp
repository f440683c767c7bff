#pragma once

// Huffman codes, their lookup tables, and how a stage reads a symbol.

#include "codec/jpeg/gpu/frame.hpp"

namespace histo::jpeg {

constexpr uint32_t kMaxCodeBits = 16;

// A canonical Huffman code. Index n of both arrays is for the code words of n + 1 bits.
struct HuffmanCode {
  enum class Use : uint8_t { dc, sequential_ac, first_ac, refining_ac };

  uint16_t limit[kMaxCodeBits];        // 16 bits of input below this begin with a word this long or shorter
  uint8_t symbol_shift[kMaxCodeBits];  // added to a word, modulo 256, it gives the index of its symbol
  uint8_t symbols[256];
  Use use;
};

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
  HISTO_SHARED uint32_t word_bits() const { return bits() - value_bits(); }
  // In zigzag order, past its coefficient.
  HISTO_SHARED uint32_t advance() const { return packed >> 9; }
  HISTO_SHARED bool ends_block() const { return advance() >= kEndOfBlock; }

  // For these three, `window` is the 32 bits from the symbol's start.
  HISTO_SHARED uint32_t raw_value(uint32_t window) const {
    return window >> (32 - bits()) & ((1U << value_bits()) - 1);
  }
  HISTO_SHARED int32_t value(uint32_t window) const {
    const uint32_t all_ones = (1U << value_bits()) - 1;
    const uint32_t raw = raw_value(window);
    return static_cast<int32_t>(raw > all_ones / 2 ? raw : raw - all_ones);
  }
  // Zero unless it is an end of block. In a progressive scan one such symbol may end many.
  HISTO_SHARED uint32_t blocks_ended(uint32_t window) const {
    return advance() == kEndOfBlock ? (1U << value_bits()) + raw_value(window) : 0;
  }
};

HISTO_SHARED Symbol search_code(const HuffmanCode& code, uint32_t window) {
  using Use = HuffmanCode::Use;
  const Symbol no_code_word = Symbol::of(kMaxCodeBits, 0, Symbol::kNoCodeWord);
  const uint32_t shorter =
      partition_point(kMaxCodeBits, [&](unsigned n) { return code.limit[n] <= window >> kMaxCodeBits; });
  if (shorter == kMaxCodeBits) return no_code_word;
  const uint32_t word_bits = shorter + 1;
  const uint32_t symbol = code.symbols[((window >> (32 - word_bits)) + code.symbol_shift[shorter]) % 256];
  const uint32_t zeros = symbol >> 4;
  const uint32_t value_bits = symbol & 15U;
  if (code.use == Use::refining_ac && value_bits > 1) return no_code_word;
  if (code.use == Use::dc || value_bits != 0 || zeros == 15) {
    return Symbol::of(word_bits + value_bits, value_bits, zeros + 1);
  }
  const uint32_t run_bits = code.use == Use::sequential_ac ? 0 : zeros;
  return Symbol::of(word_bits + run_bits, run_bits, Symbol::kEndOfBlock);
}

// Decodes nearly any word in one step. The head is indexed by the first 10 bits. Longer words begin with many
// ones, so the tail is indexed by the next 10 bits when the first 6 are ones. Zero is for an unknown symbol.
struct alignas(16) HuffmanLookup {
  static constexpr uint32_t kIndexBits = 10;
  static constexpr uint32_t kSize = 1U << kIndexBits;
  static constexpr uint32_t kHeadShift = 32 - kIndexBits;
  static constexpr uint32_t kTailStart = (1U << kMaxCodeBits) - kSize;

  uint16_t head[kSize];
  uint16_t tail[kSize];

  HISTO_SHARED static uint16_t head_entry(const HuffmanCode& code, uint32_t index) {
    const Symbol symbol = search_code(code, index << kHeadShift);
    return static_cast<uint16_t>(symbol.word_bits() <= kIndexBits ? symbol.packed : 0);
  }

  HISTO_SHARED void fill(const HuffmanCode& code, uint32_t index) {
    head[index] = head_entry(code, index);
    tail[index] = static_cast<uint16_t>(search_code(code, (kTailStart + index) << kMaxCodeBits).packed);
  }

  // It was filled from `code`.
  HISTO_SHARED Symbol read(const HuffmanCode& code, uint32_t window) const {
    const uint32_t entry = head[window >> kHeadShift];
    return entry != 0 ? Symbol{entry} : read_long(code, window);
  }

  HISTO_SHARED Symbol read_long(const HuffmanCode& code, uint32_t window) const {
    const uint32_t next = window >> kMaxCodeBits;
    return next >= kTailStart ? Symbol{tail[next - kTailStart]} : search_code(code, window);
  }
};

// The 32 bits that begin `bit` (modulo 32) bits into `first`.
HISTO_SHARED uint32_t window_of(uint32_t first, uint32_t second, uint32_t bit) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(second, first, bit);
#else
  return static_cast<uint32_t>((uint64_t{first} << 32 | second) << (bit % 32) >> 32);
#endif
}

// One thread's share of a team's copy.
template <typename Lookup>
HISTO_SHARED void copy_lookups(const Lookup* from, uint32_t count, Lookup* to, uint32_t thread) {
  for (uint32_t i = thread; i < count * (sizeof(Lookup) / sizeof(Bytes16)); i += kTeamSize) {
    reinterpret_cast<Bytes16*>(to)[i] = reinterpret_cast<const Bytes16*>(from)[i];
  }
}

}  // namespace histo::jpeg
