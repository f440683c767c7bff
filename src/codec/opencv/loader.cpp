#include "codec/opencv/loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <filesystem>
#include <string>

#include "core/error.hpp"

namespace histo {
namespace {

namespace fs = std::filesystem;

struct Module {
  OpenCvDecode decode = nullptr;
  OpenCvThumbnail thumbnail = nullptr;
  std::string problem = "which is not installed";
};

// The folder of the program or shared library that holds this code.
fs::path own_folder() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && object->l_name[0] != '\0';
  std::error_code ignored;
  return fs::canonical(is_library ? object->l_name : "/proc/self/exe", ignored).parent_path();
}

Module load() {
  Module module;
  const fs::path folder = own_folder();
  if (folder.empty()) return module;
  // In the build tree, then installed beside a library, then installed with a program.
  for (const char* place : {".", "histo", HISTO_MODULE_FOLDER_FROM_PROGRAM}) {
    const fs::path path = folder / place / HISTO_MODULE_NAME;
    if (std::error_code ignored; !fs::exists(path, ignored)) continue;
    if (void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      module.decode = reinterpret_cast<OpenCvDecode>(dlsym(handle, "histo_opencv_decode_1"));
      module.thumbnail = reinterpret_cast<OpenCvThumbnail>(dlsym(handle, "histo_opencv_thumbnail_1"));
    }
    if (module.decode != nullptr) break;
    module.problem = fmt::format("which does not load: {}", dlerror());
  }
  return module;
}

const Module& loaded_module() {
  static const Module module = load();
  return module;
}

}  // namespace

OpenCvThumbnail load_opencv_thumbnailer() { return loaded_module().thumbnail; }

OpenCvDecode load_opencv_module(std::string_view format) {
  const Module& module = loaded_module();
  if (module.decode == nullptr) {
    throw FileError(
        fmt::format("{} needs histo's OpenCV module ({}), {}", format, HISTO_MODULE_NAME, module.problem));
  }
  return module.decode;
}

}  // namespace histo
