#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace histo {

struct FolderResult {
  std::string folder;
  uint64_t counted = 0;
  uint64_t failed = 0;
  uint64_t skipped = 0;
  std::vector<Group> groups;
};

// What a counting job or a store has to say of a dataset.
struct Summary {
  Result result;
  std::optional<std::vector<FolderResult>> folders;  // when asked for
  std::vector<std::string> notes;                    // for the user, about the stores that it came from
};

}  // namespace histo
