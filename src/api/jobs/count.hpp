#pragma once

#include <optional>
#include <string>

#include "api/jobs/views.hpp"
#include "pipeline/scan.hpp"

namespace histo {

class Store;

struct CountJob {
  ScanRequest scan;  // its sinks, if any, get every record too
  Views views;
  std::optional<std::string> store;  // to save to, or to bring up to date
  std::optional<std::string> trace;  // a .json file, for the events of `scan.timeline`
};

// Counts a dataset and writes the job's files. Throws Error, and then leaves no half-written file; the store
// keeps what was counted until then.
Summary count(CountJob job);

// The same scan, reusing and updating a store that is open for writing.
Result scan_into(Store& store, ScanRequest request);

// Puts options that mean the same into the same form. Throws UsageError for those that mean nothing.
CountOptions checked(CountOptions options);

}  // namespace histo
