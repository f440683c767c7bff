#pragma once

#include "api/thumbnails/module.hpp"

namespace histo {

using OpenCvThumbnail = decltype(&histo_opencv_thumbnail_1);

// OpenCV brings over a hundred libraries, so its module is loaded by the first call. Null without it.
OpenCvThumbnail load_opencv_thumbnailer();

}  // namespace histo
