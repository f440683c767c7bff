#pragma once

// A tar that is read once, from a pipe or over a network. Its members are copied, and held back a little in
// case their sidecars follow.

#include "dataset/archive/members.hpp"

namespace histo {

// Gives false, and no entry, if it meets what two passes do better before any member has gone. Throws
// FileError for a cut or damage, and Error if members that have gone turn out to have been misread.
bool read_tar_once(const ArchiveInOrder& archive, const OpenContainer& open, const MemberOutlet& outlet);

// The same for stdin, which may be compressed and has no second pass.
void read_tar_from_stdin(const ArchiveInOrder& archive, const MemberOutlet& outlet);

}  // namespace histo
