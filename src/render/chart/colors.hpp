#pragma once

#include <string>

#include "core/pixel_format.hpp"

namespace histo::chart {

// As 0xRRGGBB: a colour-coded class's own, or one that its number always gets. Class 0 is black.
uint32_t class_color(PixelFormat format, uint32_t id);
std::string css_color(uint32_t color);

}  // namespace histo::chart
