#pragma once

#include "dataset/listing.hpp"

namespace histo {

// The images of a NumPy file and then, if it is cut or cannot be read, a failed entry.
std::unique_ptr<Lister> list_npy(Input whole, std::shared_ptr<const Listing> listing);

}  // namespace histo
