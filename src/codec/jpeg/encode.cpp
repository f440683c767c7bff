// clang-format off
#include <cstdio>  // jpeglib.h needs it first
#include <jpeglib.h>
// clang-format on

#include <cstdlib>

#include "codec/picture.hpp"

namespace histo {

// With these settings only a lack of memory can fail, so libjpeg keeps its own error handler.
std::string Picture::as_jpeg() const {
  constexpr int kQuality = 70;
  jpeg_error_mgr errors{};
  jpeg_compress_struct encoder{};
  encoder.err = jpeg_std_error(&errors);
  jpeg_create_compress(&encoder);
  unsigned char* bytes = nullptr;
  unsigned long count = 0;
  jpeg_mem_dest(&encoder, &bytes, &count);
  encoder.image_width = size.width;
  encoder.image_height = size.height;
  encoder.input_components = 3;
  encoder.in_color_space = JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, kQuality, TRUE);
  encoder.optimize_coding = TRUE;
  jpeg_start_compress(&encoder, TRUE);
  for (size_t y = 0; y < size.height; ++y) {
    auto* row = const_cast<uint8_t*>(&pixels[y * size.width * 3]);
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
  std::string file(bytes, bytes + count);
  std::free(bytes);
  return file;
}

}  // namespace histo
