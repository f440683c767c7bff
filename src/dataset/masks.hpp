#pragma once

#include "dataset/listing.hpp"

namespace histo {

// Gives each entry its mask from --mask, which is listed first. Throws Error if that holds no image.
std::unique_ptr<Lister> with_masks(std::unique_ptr<Lister> entries, const InputSpec& spec,
                                   const Limits& limits, std::shared_ptr<const Listing> listing,
                                   const std::atomic<bool>* cancel);

}  // namespace histo
