#pragma once

#include <atomic>
#include <span>
#include <string>

#include "api/jobs/views.hpp"

namespace histo {

// Writes one store with all the files of the parts, each once, and shows it. `output` may be one of them.
// Throws Error, and Cancelled soon after `cancel`, if there is one, becomes true.
Summary merge(std::span<const std::string> parts, const std::string& output, const Views& views,
              const std::atomic<bool>* cancel = nullptr);

}  // namespace histo
