#pragma once

#include "dataset/listing.hpp"

namespace histo {

// The entries of the named and listed paths. Folders are walked, and containers only marked.
std::unique_ptr<Lister> list_roots(const InputSpec& spec, std::shared_ptr<Listing> listing);

}  // namespace histo
