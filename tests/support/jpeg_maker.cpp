#include "tests/support/jpeg_maker.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>

// After <cstdio>, which it needs.
#include <jpeglib.h>

namespace histo::test {
namespace {

int sample_at(Content content, uint32_t x, uint32_t y, uint32_t base, uint32_t noise) {
  const int wave = std::abs(static_cast<int>((base + x * (base % 5) + y * 2) % 510) - 255);
  switch (content) {
    case Content::flat:
      return static_cast<int>(base % 256);
    case Content::smooth:
      return wave;
    case Content::textured:
      return wave + static_cast<int>(noise % 33) - 16;
    case Content::noise:
      return static_cast<int>(noise % 256);
    case Content::patches:
      return (x / 21 + y / 13 + base) % 3 == 0 ? 255 * static_cast<int>(noise % 2)
                                               : static_cast<int>(base % 2 * 255);
  }
  return 0;
}

void configure(jpeg_compress_struct& jpeg, const JpegRecipe& recipe) {
  jpeg.image_width = recipe.width;
  jpeg.image_height = recipe.height;
  jpeg.input_components = recipe.is_gray ? 1 : 3;
  jpeg.in_color_space = recipe.is_gray ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  if (recipe.keeps_rgb && !recipe.is_gray) jpeg_set_colorspace(&jpeg, JCS_RGB);
  jpeg_set_quality(&jpeg, recipe.quality, recipe.has_wide_quantisers ? FALSE : TRUE);
  jpeg.optimize_coding = recipe.is_optimised || recipe.has_codes_for_each_component ? TRUE : FALSE;
  jpeg.restart_interval = recipe.restart_interval;
  for (int c = 0; c < jpeg.num_components; ++c) {
    jpeg_component_info& component = jpeg.comp_info[c];
    component.h_samp_factor = recipe.sampling[c == 0 ? 0 : 2];
    component.v_samp_factor = recipe.sampling[c == 0 ? 1 : 3];
    if (recipe.has_codes_for_each_component) component.dc_tbl_no = component.ac_tbl_no = c;
  }
  if (recipe.is_progressive) jpeg_simple_progression(&jpeg);
}

}  // namespace

JpegRecipe JpegRecipe::random(std::mt19937& random, uint32_t longest_side) {
  static constexpr std::array<std::array<int, 4>, 8> kSamplings{{{1, 1, 1, 1},
                                                                 {2, 1, 1, 1},
                                                                 {2, 2, 1, 1},
                                                                 {1, 2, 1, 1},
                                                                 {2, 2, 1, 1},
                                                                 {1, 2, 1, 2},
                                                                 {2, 2, 1, 2},
                                                                 {2, 2, 2, 1}}};
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  const auto side = [&] { return 1 + below(below(4) == 0 ? 18 : longest_side); };
  return {.width = side(),
          .height = side(),
          .is_gray = below(5) == 0,
          .keeps_rgb = below(12) == 0,
          .sampling = kSamplings[below(kSamplings.size())],
          .quality = 1 + static_cast<int>(below(100)),
          .has_wide_quantisers = below(8) == 0,
          .is_optimised = below(2) == 0,
          .has_codes_for_each_component = below(8) == 0,
          .restart_interval = below(3) == 0 ? 1 + below(20) : 0,
          .content = static_cast<Content>(below(5)),
          .seed = below(~0U)};
}

File make_jpeg(const JpegRecipe& recipe) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.emit_message = [](j_common_ptr, int) {};
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  configure(jpeg, recipe);

  jpeg_start_compress(&jpeg, TRUE);
  std::minstd_rand noise(recipe.seed);
  const auto channels = static_cast<uint32_t>(jpeg.input_components);
  File row(size_t{recipe.width} * channels);
  for (uint32_t y = 0; y < recipe.height; ++y) {
    for (uint32_t i = 0; i < row.size(); ++i) {
      const uint32_t base = recipe.seed >> (i % channels * 9) & 511U;
      row[i] = std::clamp(sample_at(recipe.content, i / channels, y, base, noise() >> 8), 0, 255);
    }
    JSAMPROW rows = row.data();
    jpeg_write_scanlines(&jpeg, &rows, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  File file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

File damage(File file, std::mt19937& random) {
  for (uint32_t changes = 1 + random() % 3; changes != 0 && !file.empty(); --changes) {
    const auto place = file.begin() + static_cast<std::ptrdiff_t>(random() % file.size());
    switch (random() % 6) {
      case 0:
        file.erase(place, file.end());
        break;
      case 1:
        file.erase(place);
        break;
      case 2:
        file.insert(place, {0xFF, static_cast<uint8_t>(0xD0 + random() % 10)});
        break;
      case 3:
        *place = random() % 2 == 0 ? 0xFF : 0;
        break;
      default:
        *place ^= 1U << random() % 8;
    }
  }
  return file;
}

}  // namespace histo::test
