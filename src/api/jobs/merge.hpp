#pragma once

#include <atomic>
#include <string>

#include "api/jobs/dataset.hpp"
#include "api/jobs/views.hpp"

namespace histo {

// Writes one store with all the files of the parts, which are stores, each once, and shows it. `output` may
// be one of them. Throws Error, and Cancelled soon after `cancel`, if there is one, becomes true.
Summary merge(const Sources& parts, const std::string& output, const Views& views,
              const std::atomic<bool>* cancel = nullptr);

}  // namespace histo
