#pragma once

#include <functional>

#include "dataset/archive/archive.hpp"
#include "dataset/listing.hpp"

namespace histo {

// An archive that is read from its start to its end: a tar, or a zip whose directory is of no use.
struct ArchiveInOrder {
  Input whole;
  std::shared_ptr<const Listing> listing;
  std::string known_damage;  // a zip's
};

// Where an archive's entries go. The last two may wait, and may throw to end the reading.
struct MemberOutlet {
  // Told about how many entries there will be.
  std::function<void(uint64_t)> expect;
  // Called before this many bytes are brought into memory.
  std::function<void(uint64_t)> make_room;
  std::function<void(Input)> put;
};

// Members above this size are unpacked only when the caller waits for them, and out of the shared memory.
constexpr uint64_t kLeadBytes = uint64_t{16} << 20;

// Gives the shard's members in the archive's order and then, if the archive is cut or damaged, a failed
// entry.
void read_members(const ArchiveInOrder& archive, const MemberOutlet& outlet);

}  // namespace histo
