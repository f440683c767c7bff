#pragma once

#include <string>

#include "dataset/lister.hpp"

namespace histo::detail {

// Keeps `paths`, and `found` if that holds no archive's members.
std::string pack_inputs(InputSpec inputs);
InputSpec unpack_inputs(const std::string& packed);

}  // namespace histo::detail
