#pragma once

#include "histo/histo.hpp"

namespace histo::detail {

// The commands lie in libhisto, beside the layers that they use, and this is the program's way in.
HISTO_API int run_program(int argc, char** argv);

}  // namespace histo::detail
