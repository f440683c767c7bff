#pragma once

#include <string_view>

#include "codec/opencv_module.hpp"

namespace histo {

using OpenCvDecode = decltype(&histo_opencv_decode_1);

// OpenCV brings over a hundred libraries, so its module is loaded by the first file that needs it. Throws a
// FileError that names `format` if the module cannot be loaded.
OpenCvDecode load_opencv_module(std::string_view format);

}  // namespace histo
