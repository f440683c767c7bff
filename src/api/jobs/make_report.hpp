#pragma once

#include "analysis/audit.hpp"
#include "api/jobs/dataset.hpp"

namespace histo {

// Writes the page for one dataset or two, which are opened as by open_datasets and returned.
std::vector<Dataset> make_report(std::span<const std::string> paths, const std::string& output,
                                 ScanRequest request, const SummaryOptions& summary,
                                 const AuditOptions& options);

}  // namespace histo
