#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"

namespace histo {

// What a counting job or a store has to say of a dataset.
struct Summary {
  Result result;
  std::vector<std::string> notes;  // for the user, about the stores that it came from
};

}  // namespace histo
