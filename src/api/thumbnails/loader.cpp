#include "api/thumbnails/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace histo {
namespace {

namespace fs = std::filesystem;

// The folder of the program or shared library that holds this code.
fs::path own_folder() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && object->l_name[0] != '\0';
  std::error_code ignored;
  return fs::canonical(is_library ? object->l_name : "/proc/self/exe", ignored).parent_path();
}

OpenCvThumbnail load() {
  const fs::path folder = own_folder();
  if (folder.empty()) return nullptr;
  // In the build tree, then installed beside a library, then installed with a program.
  for (const char* place : {".", "histo", HISTO_MODULE_FOLDER_FROM_PROGRAM}) {
    if (void* handle = dlopen((folder / place / HISTO_MODULE_NAME).c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      return reinterpret_cast<OpenCvThumbnail>(dlsym(handle, "histo_opencv_thumbnail_1"));
    }
  }
  return nullptr;
}

}  // namespace

OpenCvThumbnail load_opencv_thumbnailer() {
  static const OpenCvThumbnail thumbnailer = load();
  return thumbnailer;
}

}  // namespace histo
