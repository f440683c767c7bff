#pragma once

#include "dataset/listing.hpp"

namespace histo::foreign {

// The object's bytes, fetched in blocks and ahead of a reader that goes in order. A failure is lasting.
std::shared_ptr<const ByteSource> open_object(const Object& object, std::shared_ptr<const Listing> listing);

// Gives an entry of an object its member, stamp and companions. Starts fetching, unless a store knows it.
void start_reading(Input& entry, const std::shared_ptr<const Listing>& listing);

}  // namespace histo::foreign
