#pragma once

#include <string>

#include "core/count_options.hpp"
#include "dataset/lister.hpp"

namespace histo::detail {

// Keeps `found`, as list_unopened() gives it.
std::string pack_inputs(InputSpec inputs);
InputSpec unpack_inputs(const std::string& packed);

// Where kept records came from.
struct Origin {
  std::string name;
  std::string directory;
  CountOptions options;
};

std::string pack_origin(Origin origin);
Origin unpack_origin(const std::string& packed);

}  // namespace histo::detail
