#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "analysis/audit.hpp"

namespace histo {

// An audit's findings as a list for mv or rm.
struct FlaggedPaths {
  std::vector<std::string> paths;  // from the current folder, each once, in order
  size_t changed = 0;              // left out, since they are no longer what was judged
};

// A store may be older than its files, so each file is checked. Of a set of duplicates, the first that is
// still there is left out. `audit` is that of `store`.
FlaggedPaths flagged_paths(Store& store, const Audit& audit, const std::atomic<bool>* cancel);

}  // namespace histo
