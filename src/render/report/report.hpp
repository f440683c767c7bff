#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "render/analysis/audit.hpp"
#include "render/analysis/compare.hpp"

namespace histo {

// Small JPEG files. An image that is missing here is shown by its name alone.
using Thumbnails = std::map<const ImageFacts*, std::string>;

// The images that the report would show.
std::vector<const ImageFacts*> pictured_images(const Audit& audit);

// One page about one dataset or two. Every list in it is capped, so its size does not grow with theirs.
std::string report_html(std::span<const Audit> datasets, const Thumbnails& thumbnails);

}  // namespace histo
