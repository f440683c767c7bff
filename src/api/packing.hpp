#pragma once

#include <string>

#include "dataset/lister.hpp"

namespace histo::detail {

// Keeps `found`, as list_unopened() gives it.
std::string pack_inputs(InputSpec inputs);
InputSpec unpack_inputs(const std::string& packed);

}  // namespace histo::detail
