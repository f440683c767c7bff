#pragma once

namespace histo {

// How many threads this process can keep busy: its affinity mask, within its container's CPU quota.
unsigned usable_cores();

}  // namespace histo
