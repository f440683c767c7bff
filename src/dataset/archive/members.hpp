#pragma once

#include <functional>

#include "dataset/lister.hpp"

namespace histo {

// Where an archive's entries go. Either function may wait, and may throw to end the reading.
struct MemberOutlet {
  // Called before a member of this size is brought into memory.
  std::function<void(uint64_t)> make_room;
  std::function<void(Input)> put;
};

// Gives the shard's members in the archive's order and then, if the archive is cut or damaged, a failed
// entry.
void read_members(const std::string& path, Shard shard, const Limits& limits, const MemberOutlet& outlet);

}  // namespace histo
