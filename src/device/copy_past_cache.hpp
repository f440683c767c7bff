#pragma once

#include "core/bytes.hpp"

namespace histo {

// A memcpy for bytes that only a device will read. It neither fetches the destination nor keeps it in the
// cache. On a Xeon, a read into a cached buffer and then this is quicker than a read into a slot.
void copy_past_cache(Bytes from, uint8_t* to);

}  // namespace histo
