#pragma once

#include "dataset/archive/members.hpp"

namespace histo::zip {

// Lists a zip by its directory and leaves all reading to whoever opens the members. If the directory is of no
// use, the archive is read in order.
std::unique_ptr<Lister> list_by_directory(ArchiveInOrder archive);

}  // namespace histo::zip
