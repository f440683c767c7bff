#pragma once

#include <xxhash.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace histo {

// XXH3-64 of the numbers, as 8 bytes each with the lowest first, and then of each text in turn with the hash
// so far as its seed. Saved stores rely on the answers, so they must never change.
template <size_t kCount>
uint64_t checksum_of(const std::array<uint64_t, kCount>& numbers,
                     std::initializer_list<std::string_view> texts = {}) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  uint64_t hash = XXH3_64bits(numbers.data(), sizeof numbers);
  for (const std::string_view text : texts) hash = XXH3_64bits_withSeed(text.data(), text.size(), hash);
  return hash;
}

}  // namespace histo
