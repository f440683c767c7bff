#pragma once

#include "dataset/listing.hpp"

namespace histo {

// Depth first, with each folder's names in byte order. Follows links, but not into a folder that it is in.
std::unique_ptr<Lister> walk_folder(std::string path, Shard shard, std::shared_ptr<const Listing> listing);

}  // namespace histo
