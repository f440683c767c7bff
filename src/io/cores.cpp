#include "io/cores.hpp"

#include <algorithm>
#include <thread>

namespace histo {

unsigned usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

}  // namespace histo
