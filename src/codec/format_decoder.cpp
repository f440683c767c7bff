#include "codec/format_decoder.hpp"

#include <algorithm>

namespace histo {

std::vector<std::string> FormatDecoder::warnings() const {
  const std::lock_guard lock(warnings_mutex_);
  return warnings_;
}

void FormatDecoder::warn(std::string_view warning) {
  const std::lock_guard lock(warnings_mutex_);
  // Sorted, because parts finish in any order.
  const auto place = std::lower_bound(warnings_.begin(), warnings_.end(), warning);
  if (place == warnings_.end() || *place != warning) warnings_.emplace(place, warning);
}

void FormatDecoder::describe(uint32_t width, uint32_t height) {
  info_ = checked_info(stored_.format, width, height, settings_.limits);
}

void FormatDecoder::need_memory(Amount bytes) {
  check_memory(bytes, settings_.limits);
  memory_ = std::max(memory_, bytes);
}

}  // namespace histo
