#pragma once

#include <optional>
#include <string>

#include "job/views.hpp"
#include "pipeline/scan.hpp"

namespace histo {

struct CountJob {
  ScanRequest scan;  // its sinks, if any, get every record too
  Views views;
};

// Counts a dataset and writes the job's files. Throws Error, and then leaves no half-written file.
Summary count(CountJob job);

// Puts options that mean the same into the same form. Throws UsageError for those that mean nothing.
CountOptions checked(CountOptions options);

}  // namespace histo
