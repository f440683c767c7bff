#pragma once

// Huffman codes, their lookup tables, and how a stage reads a symbol.

#include "codec/jpeg/frame.hpp"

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

// The 32 bits that begin `bit` (modulo 32) bits into `first`.
HISTO_SHARED uint32_t window_of(uint32_t first, uint32_t second, uint32_t bit) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(second, first, bit);
#else
  return static_cast<uint32_t>((uint64_t{first} << 32 | second) << (bit % 32) >> 32);
#endif
}

// A code word and the value bits behind it.
struct Symbol {
  // Special advances, which all end the block.
  static constexpr uint32_t kEndOfBlock = kBlockSize;
  static constexpr uint32_t kNoCodeWord = kBlockSize + 1;
  static constexpr uint32_t kUnknown = kBlockSize + 2;  // to a lookup table; such a symbol has no bits

  uint32_t packed;  // fits in 16 bits

  HISTO_SHARED static Symbol of(uint32_t bits, uint32_t value_bits, uint32_t advance) {
    return {bits | value_bits << 5 | advance << 9};
  }
  HISTO_SHARED uint32_t bits() const { return packed & 31U; }  // of both
  HISTO_SHARED uint32_t value_bits() const { return packed >> 5 & 15U; }
  HISTO_SHARED uint32_t word_bits() const { return bits() - value_bits(); }
  // In zigzag order, past its coefficient.
  HISTO_SHARED uint32_t advance() const { return packed >> 9; }
  HISTO_SHARED bool ends_block() const { return advance() >= kEndOfBlock; }
  HISTO_SHARED bool is_unknown() const { return bits() == 0; }

  // For these three, `window` is the 32 bits from the symbol's start.
  HISTO_SHARED uint32_t raw_value(uint32_t window) const {
    return window >> (32 - bits()) & ((1U << value_bits()) - 1);
  }
  HISTO_SHARED int32_t value(uint32_t window) const {
    const uint32_t value_first = window_of(window, 0, packed - value_bits());
    // A value that begins with a zero is negative, in ones' complement.
    const auto sign = static_cast<uint32_t>(static_cast<int32_t>(~value_first) >> 31);
    return static_cast<int32_t>(window_of(sign, value_first, value_bits()) - sign);
  }
  // Zero unless it is an end of block. In a progressive scan one such symbol may end many.
  HISTO_SHARED uint32_t blocks_ended(uint32_t window) const {
    return advance() == kEndOfBlock ? (1U << value_bits()) + raw_value(window) : 0;
  }
};

// `shorter` is how many of the limits the window has reached.
HISTO_SHARED Symbol symbol_at(const HuffmanCode& code, uint32_t window, uint32_t shorter) {
  using Use = HuffmanCode::Use;
  const Symbol no_code_word = Symbol::of(kMaxCodeBits, 0, Symbol::kNoCodeWord);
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

HISTO_SHARED Symbol search_code(const HuffmanCode& code, uint32_t window) {
  const uint32_t shorter =
      partition_point(kMaxCodeBits, [&](unsigned n) { return code.limit[n] <= window >> kMaxCodeBits; });
  return symbol_at(code, window, shorter);
}

// Decodes nearly any word in one step. It is indexed by the first 10 bits, or by the first 16 if they begin
// with six ones, as nearly all longer words do.
struct alignas(16) HuffmanLookup {
  static constexpr uint32_t kShortBits = 10;
  static constexpr uint32_t kFirstLong = 63U << (kShortBits - 6);
  static constexpr uint32_t kLongOffset = (63U << (kMaxCodeBits - 6)) - kFirstLong;
  static constexpr uint32_t kSize = (1U << kMaxCodeBits) - kLongOffset;

  // The input that an index stands for.
  struct Prefix {
    uint32_t window;
    uint32_t bits;
  };

  uint16_t entries[kSize];

  HISTO_SHARED static Prefix prefix_of(uint32_t index) {
    return index < kFirstLong ? Prefix{index << (32 - kShortBits), kShortBits}
                              : Prefix{(index + kLongOffset) << kMaxCodeBits, kMaxCodeBits};
  }

  HISTO_SHARED void fill(const HuffmanCode& code, uint32_t index) {
    const Prefix prefix = prefix_of(index);
    const Symbol symbol = search_code(code, prefix.window);
    const Symbol entry = symbol.word_bits() <= prefix.bits ? symbol : Symbol::of(0, 0, Symbol::kUnknown);
    entries[index] = static_cast<uint16_t>(entry.packed);
  }

  // The two ways of indexing meet at kFirstLong, so the greater is the right one.
  HISTO_SHARED Symbol peek(uint32_t window) const {
    return {entries[greater(static_cast<int32_t>(window >> (32 - kShortBits)),
                            static_cast<int32_t>((window >> kMaxCodeBits) - kLongOffset))]};
  }

  // It was filled from `code`.
  HISTO_SHARED Symbol read(const HuffmanCode& code, uint32_t window) const {
    const Symbol symbol = peek(window);
    return symbol.is_unknown() ? search_code(code, window) : symbol;
  }
};

// For these two, each thread does its share of a team's copy.
template <typename Code>
HISTO_SHARED void copy_code(const Code& from, Code& to, uint32_t thread) {
  for (uint32_t i = thread; i < sizeof(Code); i += kTeamSize)
    reinterpret_cast<uint8_t*>(&to)[i] = reinterpret_cast<const uint8_t*>(&from)[i];
}

template <typename Lookup>
HISTO_SHARED void copy_lookups(const Lookup* from, uint32_t count, Lookup* to, uint32_t thread) {
  for (uint32_t i = thread; i < count * (sizeof(Lookup) / sizeof(Bytes16)); i += kTeamSize) {
    reinterpret_cast<Bytes16*>(to)[i] = reinterpret_cast<const Bytes16*>(from)[i];
  }
}

}  // namespace histo::jpeg
