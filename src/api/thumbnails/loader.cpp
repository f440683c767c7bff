#include "api/thumbnails/loader.hpp"

#include <dlfcn.h>

#include "io/modules.hpp"

namespace histo {
namespace {

OpenCvThumbnail load() {
  const std::string path = find_module("libhisto_opencv.so");
  void* handle = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  return handle == nullptr ? nullptr
                           : reinterpret_cast<OpenCvThumbnail>(dlsym(handle, "histo_opencv_thumbnail_1"));
}

}  // namespace

OpenCvThumbnail load_opencv_thumbnailer() {
  static const OpenCvThumbnail thumbnailer = load();
  return thumbnailer;
}

}  // namespace histo
