#pragma once

#include <string_view>

#include "codec/opencv/module.hpp"
#include "codec/opencv/thumbnail.hpp"

namespace histo {

using OpenCvDecode = decltype(&histo_opencv_decode_1);
using OpenCvThumbnail = decltype(&histo_opencv_thumbnail_1);

// OpenCV brings over a hundred libraries, so its module is loaded by the first file that needs it. Throws a
// FileError that names `format` if the module cannot be loaded.
OpenCvDecode load_opencv_module(std::string_view format);
// Null without the module.
OpenCvThumbnail load_opencv_thumbnailer();

}  // namespace histo
