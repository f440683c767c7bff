// Images with invalid samples on every route, against the CPU's.

#include <fmt/core.h>

#include "tests/support/decoders.hpp"
#include "tests/support/jpeg_maker.hpp"
#include "tests/support/like_the_cpu.hpp"
#include "tests/support/png_maker.hpp"
#include "tests/support/tiff_maker.hpp"

namespace histo::test {
namespace {

std::string aux_xml(const std::string& content) { return "<PAMDataset>" + content + "</PAMDataset>"; }

std::string nodata_of_band(uint32_t band, std::string_view value) {
  return fmt::format(R"(<PAMRasterBand band="{}"><NoDataValue>{}</NoDataValue></PAMRasterBand>)", band,
                     value);
}

std::string nodata_pixel(uint32_t channels) {
  std::string zeros = "0";
  while (zeros.size() < 2 * channels - 1) zeros += " 0";
  return R"(<Metadata><MDI key="NODATA_VALUES">)" + zeros + "</MDI></Metadata>";
}

void expect_all_on_device(const Route& route, const Dataset& dataset, bool masks_alpha) {
  for (CountOptions options :
       {CountOptions{}, CountOptions{.color = ColorMode::gray, .ignore = {37}},
        CountOptions{.color = ColorMode::rgb, .resize = Sides{33, 20}},
        CountOptions{.color = ColorMode::gray, .resize = Sides{25}, .filter = ResizeFilter::nearest},
        CountOptions{.crop = Sides{50, 20}}}) {
    options.mask_alpha = masks_alpha;
    EXPECT_EQ(decoded_like_the_cpu(route, dataset, options), on_device(route, dataset.size()));
  }
}

TEST_P(EveryRoute, LeavesOutWhatMasksAndCompanionsMark) {
  std::mt19937 random(8);
  Dataset dataset;
  for (uint32_t number = 0; number < 35; ++number) {
    TiffRecipe recipe = TiffRecipe::random(random, 70);
    // Each float channel has a table of 8 MiB.
    if (recipe.type == SampleType::f32) recipe = {.channels = 1, .type = recipe.type, .seed = number};
    recipe.has_zeros = true;
    recipe.validity_bands = number % 5 < 2 ? 1 : 0;
    dataset.add(make_tiff(recipe), ".tif");
    recipe.validity_bands = recipe.channels;
    ++recipe.seed;
    if (number % 5 == 1 || number % 5 == 2) dataset.add_companion(make_msk(recipe), ".msk");
    if (number % 5 == 3) dataset.add_companion(aux_xml(nodata_of_band(recipe.channels, "0")), ".aux.xml");
    if (number % 5 == 4) dataset.add_companion(aux_xml(nodata_pixel(recipe.channels)), ".aux.xml");
  }
  dataset.add(make_tiff({.channels = 2, .type = SampleType::i16, .content = Content::noise}), ".tif");
  dataset.add_companion(aux_xml(nodata_of_band(1, "-7") + nodata_of_band(2, "40000")), ".aux.xml");
  dataset.add(make_jpeg({.width = 401, .height = 333, .sampling = {2, 2, 1, 1}}));
  dataset.add_companion(make_msk({.width = 401, .height = 333, .validity_bands = 1}), ".msk");
  dataset.add(make_png({}), ".png");
  dataset.add_companion(aux_xml("<Metadata/>"), ".aux.xml");
  expect_all_on_device(GetParam(), dataset, false);
}

TEST_P(EveryRoute, LeavesOutTransparentPixels) {
  std::mt19937 random(9);
  Dataset dataset;
  for (int number = 0; number < 24; ++number) {
    PngRecipe recipe = PngRecipe::random(random, 70);
    recipe.has_transparency = recipe.color_type < 4;
    dataset.add(make_png(recipe), ".png");
  }
  dataset.add(make_png({.width = 400, .height = 300, .color_type = 6, .content = Content::noise}), ".png");
  for (const SampleType type : {SampleType::u8, SampleType::u16}) {
    dataset.add(
        make_tiff({.channels = 4, .type = type, .photometric = 2, .has_alpha = true, .has_zeros = true}));
    dataset.add(
        make_tiff({.channels = 2, .type = type, .has_alpha = true, .is_planar = true, .has_zeros = true}));
  }
  expect_all_on_device(GetParam(), dataset, true);
}

TEST_P(EveryRoute, GivesDamagedValidityTheVerdictOfTheCpu) {
  std::mt19937 random(10);
  Dataset dataset;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const TiffRecipe recipe{.seed = seed, .validity_bands = 1};
    dataset.add(seed % 2 == 0 ? damage(make_tiff(recipe), random) : make_png({.seed = seed}));
    if (seed % 2 != 0) dataset.add_companion(damage(make_msk(recipe), random), ".msk");
  }
  // Its palette is changed to mark the index.
  dataset.add(make_png({.color_type = 3}), ".png");
  dataset.add_companion(aux_xml(nodata_of_band(1, "100")), ".aux.xml");
  EXPECT_LT(decoded_like_the_cpu(GetParam(), dataset), dataset.size());
}

}  // namespace
}  // namespace histo::test
