#pragma once

#include "core/result.hpp"
#include "render/chart/chart.hpp"

namespace histo::chart {

// For a result's folders, named groups and classes: the histograms of the largest, and a bar for each.
std::vector<Svg> draw_parts(const Result& result, int width, int height);

}  // namespace histo::chart
