#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace histo {

// How many threads this process can keep busy: its affinity mask, within its container's CPU quota.
unsigned usable_cores();

// The last-level cache that a core shares with others; zero if it is not known.
uint64_t shared_cache_bytes();

// The least CPU quota of this process's cgroup and those above it, in cores, rounded up. `root` is put before
// every path that is read.
std::optional<unsigned> cores_in_quota(const std::string& root);

}  // namespace histo
