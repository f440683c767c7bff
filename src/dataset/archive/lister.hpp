#pragma once

#include "dataset/archive/members.hpp"

namespace histo {

std::unique_ptr<Lister> list_archive(ArchiveInOrder archive, bool is_zip);

// Starts reading the archive at once, on a thread of its own, and keeps a bounded lead over the caller. To
// destroy it within a long pass, abandon the listing first.
std::unique_ptr<Lister> list_in_order(ArchiveInOrder archive);

}  // namespace histo
