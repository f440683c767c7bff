#pragma once

#include <atomic>

#include "render/report/report.hpp"

namespace histo {

// Reads the images that a report shows. One that has gone, has changed, is huge or is beyond OpenCV gets no
// thumbnail.
Thumbnails thumbnails_for(const Audit& audit, const std::atomic<bool>* cancel);

}  // namespace histo
