#pragma once

#include <unordered_map>

#include "dataset/archive/sequence.hpp"

namespace histo {

// Finds what a link in an uncompressed tar points to. Made at the first link, as it holds every member's
// name.
class LinkIndex {
 public:
  LinkIndex(const ByteSource& tar, const std::function<void()>& stop);

  const MemberHeader* target_of(const MemberHeader& link) const;

 private:
  std::unordered_map<std::string, MemberHeader> members_;
};

}  // namespace histo
