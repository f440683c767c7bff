// The GPU's TIFF decoder on the host, against libtiff and the CPU's decoder.

#include <gtest/gtest.h>

#include <cstring>

#include "tests/support/decoders.hpp"
#include "tests/support/tiff_maker.hpp"

namespace histo::test {
namespace {

constexpr uint16_t kLzw = 5;

testing::AssertionResult equals_libtiff(const TiffRecipe& recipe, const CountOptions& options = {}) {
  const File file = make_tiff(recipe);
  const auto counts = counts_by_stages(file, options);
  if (counts && agree(*counts, counts_by_libtiff(file, recipe, options))) return testing::AssertionSuccess();
  return testing::AssertionFailure() << (counts ? "the counts differ" : "it is left to the CPU") << ": "
                                     << recipe.width << "x" << recipe.height << " "
                                     << PixelFormat::bands(recipe.channels, recipe.type).name()
                                     << ", compression " << recipe.compression << ", predictor "
                                     << recipe.predictor;
}

TEST(TiffStages, EqualLibtiffOnSeededFiles) {
  std::mt19937 random(1);
  for (int i = 0; i < 1200; ++i) {
    const TiffRecipe recipe = TiffRecipe::random(random, i % 100 == 0 ? 330 : i % 2 == 0 ? 40 : 8);
    CountOptions options{.keep_nodata = i % 7 == 0};
    if (i % 3 == 0) options.ignore = {0, 100};
    if (i % 5 < 2) options.range = {-5, 15};
    if (i % 5 == 0) options.bins = 1 + i;
    ASSERT_TRUE(equals_libtiff(recipe, options)) << i;
  }
}

TEST(TiffStages, GatherFromFilesThatAreNotInMemory) {
  std::mt19937 random(2);
  for (int i = 0; i < 60; ++i) {
    const File file = make_tiff(TiffRecipe::random(random, i % 10 == 0 ? 500 : 40));
    const auto wanted = counts_by_stages(file);
    ASSERT_TRUE(wanted) << i;
    EXPECT_EQ(counts_by_stages(file, {}, kLowLimits, false), wanted) << i;
  }
}

TEST(TiffStages, ReadLzwOfEveryContentOverManyClearCodes) {
  for (const Content content :
       {Content::flat, Content::smooth, Content::textured, Content::noise, Content::patches}) {
    EXPECT_TRUE(equals_libtiff(
        {.width = 700, .height = 300, .compression = kLzw, .block_height = 300, .content = content}));
  }
}

// The last code's width is where writers and readers disagree.
TEST(TiffStages, ReadLzwThatEndsAsItsCodesWiden) {
  for (const uint32_t codes : {254, 766, 1790, 3836}) {
    for (uint32_t width = codes - 3; width < codes + codes / 25 + 5; ++width) {
      ASSERT_TRUE(equals_libtiff(
          {.width = width, .height = 1, .channels = 1, .compression = kLzw, .content = Content::noise}));
    }
  }
}

TEST(TiffStages, ConvertColoursAsTheCpuDoes) {
  std::mt19937 random(2);
  for (int i = 0; i < 400; ++i) {
    TiffRecipe recipe = TiffRecipe::random(random, 20);
    if (recipe.type == SampleType::f32) continue;
    if (recipe.type == SampleType::u8 && recipe.channels == 1) {
      recipe.photometric = std::array{0, 1, 3}[i % 3];  // min-is-white, min-is-black and palette
      recipe.nodata.clear();
    }
    const File file = make_tiff(recipe);
    const CountOptions options{.color = static_cast<ColorMode>(i % 4)};
    // Signed labels are narrowed, which only the CPU does.
    const bool is_left = options.color == ColorMode::index &&
                         (recipe.type == SampleType::i8 || recipe.type == SampleType::i16);
    ASSERT_TRUE(counts_by_stages(file, options) == (is_left ? std::nullopt : counts_by_cpu(file, options)))
        << i;
  }
}

TEST(TiffStages, LeaveSubnormalFloatsToTheCpu) {
  File file = make_tiff({.channels = 1, .type = SampleType::f32, .compression = 1});
  ASSERT_TRUE(counts_by_stages(file));
  constexpr size_t kFirstSample = 8;
  const float subnormal = 1e-40F;
  std::memcpy(&file[kFirstSample], &subnormal, sizeof subnormal);
  EXPECT_FALSE(counts_by_stages(file));
  EXPECT_TRUE(counts_by_cpu(file));
}

TEST(TiffStages, CountADamagedFileOnlyAsTheCpuDoes) {
  std::mt19937 random(3);
  for (int i = 0; i < 200; ++i) {
    const TiffRecipe recipe = TiffRecipe::random(random, 20);
    const File whole = make_tiff(recipe);
    for (int variant = 0; variant < (recipe.type == SampleType::f32 ? 2 : 20); ++variant) {
      const File file = damage(whole, random);
      const auto counts = counts_by_stages(file);
      ASSERT_TRUE(!counts || agree(*counts, counts_by_cpu(file).value_or(ImageCounts{})))
          << i << ", " << variant;
    }
  }
}

}  // namespace
}  // namespace histo::test
