#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace histo {

// The order in which a folder is walked: by bytes, with the slash before all others.
inline bool comes_before(std::string_view a, std::string_view b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  if (in_b == b.end()) return false;
  if (in_a == a.end() || *in_a == '/') return true;
  return *in_b != '/' && static_cast<uint8_t>(*in_a) < static_cast<uint8_t>(*in_b);
}

}  // namespace histo
