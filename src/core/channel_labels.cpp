#include "core/channel_labels.hpp"

#include <algorithm>

namespace histo {

void ChannelLabels::add(std::string name) {
  constexpr size_t kMostNames = 4;
  constexpr size_t kMostBytes = 100;
  size_t end = std::min(name.size(), kMostBytes);
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;  // not within a character
  name.resize(end);
  const auto place = std::ranges::lower_bound(names_, name);
  if (name.empty() || (place != names_.end() && *place == name)) return;
  names_.insert(place, std::move(name));
  if (names_.size() > kMostNames) names_.pop_back();
}

void ChannelLabels::add(const ChannelLabels& other) {
  for (const std::string& name : other.names_) add(name);
}

std::string ChannelLabels::text() const {
  std::string text;
  for (const std::string& name : names_) text += (text.empty() ? "" : " / ") + name;
  return text;
}

}  // namespace histo
