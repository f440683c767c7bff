#pragma once

#include "pipeline/scan.hpp"
#include "render/report/report.hpp"

namespace histo {

// Reads the images that a report shows. One that has gone, has changed or is huge gets no thumbnail.
Thumbnails thumbnails_for(const Audit& audit, const ScanRequest& request);

}  // namespace histo
