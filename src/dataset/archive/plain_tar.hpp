#pragma once

#include <unordered_map>

#include "dataset/archive/sequence.hpp"

// What the reader of an uncompressed tar must know of members that it has not yet reached. `stop` is called
// often, and may throw.

namespace histo {

// How many members the tar has, if it is certain that none is a sidecar. No image can be counted until that
// is known, so this goes from header to header without the work of decoding them.
std::optional<uint64_t> count_if_without_sidecars(const ByteSource& tar, const std::function<void()>& stop);

// Finds what a link points to. Made at the first link, as it holds every member's name.
class LinkIndex {
 public:
  LinkIndex(const ByteSource& tar, const std::function<void()>& stop);

  const MemberHeader* target_of(const MemberHeader& link) const;

 private:
  std::unordered_map<std::string, MemberHeader> members_;
};

}  // namespace histo
