#pragma once

#include "dataset/lister.hpp"

namespace histo {

// Starts reading the archive at once, on a thread of its own, and keeps a bounded lead over the caller.
std::unique_ptr<Lister> list_archive(std::string path, Shard shard, const Limits& limits);

}  // namespace histo
