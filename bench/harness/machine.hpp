#pragma once

#include "bench/harness/options.hpp"
#include "bench/harness/report.hpp"

namespace histo::bench {

// Leaves CUDA unstarted in this process. Throws DeviceError if the options demand a GPU that is not there.
Machine describe_machine(const Options& options);

}  // namespace histo::bench
