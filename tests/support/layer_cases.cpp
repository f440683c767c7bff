// Layers on every route, against other libraries' counts of each file.

#include "core/totals.hpp"
#include "pipeline/scan.hpp"
#include "tests/support/dataset.hpp"
#include "tests/support/jpeg_maker.hpp"
#include "tests/support/png_maker.hpp"
#include "tests/support/route_cases.hpp"
#include "tests/support/tiff_maker.hpp"

namespace histo::test {
namespace {

GroupKey key_of(PixelFormat format, const std::string& layer, bool is_mask = false) {
  return {{format}, {layer, is_mask}};
}

Result scan_by(const Route& route, const Dataset& dataset, const CountOptions& counting,
               DecodeChoice decode = DecodeChoice::automatic) {
  ScanRequest request{{{dataset.path()}}, counting, route.options};
  request.run.decode = decode;
  return scan_on(route.factory, request);
}

// More of them than a thread keeps pools for.
TEST_P(EveryRoute, KeepsManyLayersOfOneFormatApart) {
  constexpr uint32_t kLayers = 70;
  Dataset dataset;
  Totals expected;
  for (uint32_t file = 0; file < 2 * kLayers; ++file) {
    const TiffRecipe recipe{.width = 24, .height = 16, .channels = 1, .type = SampleType::u16, .seed = file};
    const File tiff = make_tiff(recipe);
    const std::string layer = "ch" + std::to_string(10 + file % kLayers);
    dataset.add(tiff, "_" + layer + ".tif");
    expected.add_image(key_of(PixelFormat::of(ColorModel::gray, recipe.type), layer),
                       counts_by_libtiff(tiff, recipe, {}));
  }
  const Result result = scan_by(GetParam(), dataset, {});
  EXPECT_TRUE(result.groups == expected.take_groups());
  EXPECT_EQ(result.run.decoded_on_gpu, GetParam().uses_device() ? dataset.size() : 0);
}

TEST_P(EveryRoute, KeepsMasksApartAndSkipsLayersThatAreNotWanted) {
  const PixelFormat rgb = PixelFormat::of(ColorModel::rgb, SampleType::u8);
  Dataset dataset;
  Totals masks;
  for (uint32_t seed = 0; seed < 5; ++seed) {
    const File png = make_png({.seed = seed});
    dataset.add(png, ".seg.png");
    masks.add_image(key_of(rgb, "seg", true), counts_by_libpng(png).value_or(ImageCounts()));
    dataset.add(make_png({.seed = seed + 9}), ".png");
    dataset.add(make_jpeg({.seed = seed}), ".seg.png");  // a JPEG is never a mask
  }
  for (const DecodeChoice decode : {DecodeChoice::automatic, DecodeChoice::cpu}) {
    const Result all = scan_by(GetParam(), dataset, {}, decode);
    ASSERT_EQ(all.groups.size(), 2U);
    EXPECT_EQ(all.groups[0].images, 10U);
    EXPECT_TRUE(all.groups[1] == Totals(masks).take_groups().at(0));
    const Result chosen = scan_by(GetParam(), dataset, {.layers = {"seg"}}, decode);
    EXPECT_TRUE(chosen.groups == Totals(masks).take_groups());
    EXPECT_EQ(chosen.skipped, 10U);
  }
}

TEST_P(EveryRoute, KeepsTheSketchesOfFloatLayersApart) {
  Dataset dataset;
  for (uint32_t seed = 0; seed < 6; ++seed)
    dataset.add(make_tiff({.channels = 1, .type = SampleType::f32, .seed = seed}),
                seed < 2 ? "_ch01.tif" : "_ch02.tif");
  const Result truth = scan({.inputs = {{dataset.path()}}, .run = {.device = DeviceChoice::cpu}});
  const Result result = scan_by(GetParam(), dataset, {});
  ASSERT_EQ(result.groups.size(), 2U);
  for (size_t layer = 0; layer < 2; ++layer) {
    EXPECT_EQ(result.groups[layer].images, 2 * (layer + 1));
    EXPECT_TRUE(result.groups[layer].channels[0].histogram == truth.groups.at(layer).channels[0].histogram);
  }
}

}  // namespace
}  // namespace histo::test
