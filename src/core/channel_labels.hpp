#pragma once

#include <string>
#include <vector>

namespace histo {

// What files call a channel: one name, unless they disagree. The first few in sorted order are kept.
class ChannelLabels {
 public:
  // An empty name adds nothing, and a long one is cut.
  void add(std::string name);
  void add(const ChannelLabels& other);

  const std::vector<std::string>& names() const { return names_; }
  // "DAPI", or "DAPI / GFP"
  std::string text() const;

  friend bool operator==(const ChannelLabels&, const ChannelLabels&) = default;

 private:
  std::vector<std::string> names_;
};

}  // namespace histo
