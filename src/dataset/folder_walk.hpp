#pragma once

#include "dataset/lister.hpp"

namespace histo {

// Depth first, with each folder's names in byte order. Follows links, but not into a folder that it is in.
// `spec` must outlive the lister.
std::unique_ptr<Lister> walk_folder(std::string path, const InputSpec& spec);

}  // namespace histo
