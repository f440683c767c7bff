#pragma once

// Stage 1: turns an image's Huffman codes into lookup tables.

#include "codec/jpeg/gpu/single_scan/spec.hpp"

namespace histo::jpeg {

struct BuildLookups {
  static constexpr const char* kName = "kernel JPEG tables";
  static constexpr Split kSplit = kImages;
  struct Shared {
    BlockCodes codes;
    HuffmanLookup ac;
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t /*share*/, const Memory& memory,
                               Shared& shared) const {
    for (uint32_t c = 0; c < spec.code_count; ++c) {
      team.each([&](uint32_t thread) { copy_code(spec.codes[c], shared.codes, thread); });
      team.each([&](uint32_t thread) {
        for (uint32_t i = thread; i < HuffmanLookup::kSize; i += kTeamSize)
          shared.ac.fill(shared.codes.ac, i);
      });
      team.each([&](uint32_t thread) {
        BlockLookups& lookups = spec.lookups.in(memory)[c];
        copy_lookups(&shared.ac, 1, &lookups.ac, thread);
        for (uint32_t i = thread; i < HuffmanLookup::kSize; i += kTeamSize) {
          const HuffmanLookup::Prefix prefix = HuffmanLookup::prefix_of(i);
          lookups.first_strides.entries[i] =
              stride_entry(search_code(shared.codes.dc, prefix.window), shared.ac, prefix);
          lookups.strides.entries[i] = stride_entry({shared.ac.entries[i]}, shared.ac, prefix);
        }
      });
    }
  }

  // All the symbols from `next` on whose words lie within the prefix, as if they were one.
  HISTO_SHARED static uint16_t stride_entry(Symbol next, const HuffmanLookup& rest,
                                            HuffmanLookup::Prefix prefix) {
    uint32_t bits = 0;
    uint32_t advance = 0;
    while (!next.is_unknown() && bits + next.word_bits() <= prefix.bits) {
      bits += next.bits();
      advance = lesser(advance + next.advance(), Symbol::kEndOfBlock);
      if (bits >= prefix.bits || advance > BlockLookups::kMostLead) break;
      next = rest.peek(prefix.window << bits);
    }
    return static_cast<uint16_t>(Symbol::of(bits, 0, advance).packed);
  }
};

}  // namespace histo::jpeg
