// The GPU's TIFF decoder on the host, against libtiff and the CPU's decoder.

#include <gtest/gtest.h>

#include <algorithm>

#include <cstring>
#include <map>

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

TEST(TiffStages, ResizeAndCropAsTheCpuDoes) {
  std::mt19937 random(4);
  std::map<SampleType, int> blended_around_nodata;
  for (int i = 0; i < 900; ++i) {
    const uint32_t longest_side = i % 100 == 0 ? 260 : 24;
    TiffRecipe recipe = TiffRecipe::random(random, longest_side);
    if (recipe.channels == 3 && i % 2 == 0) ++recipe.channels;
    recipe.has_alpha = recipe.channels % 2 == 0 && i % 3 != 0;
    if (recipe.type == SampleType::u8 && recipe.channels == 1) {
      recipe.photometric = std::array{0, 1, 3}[i % 3];
      if (recipe.photometric == 3) recipe.nodata.clear();
    }
    if (!recipe.nodata.empty() && recipe.type == SampleType::f32) {
      recipe.nodata = std::array{"-9999", "0", "nan"}[i % 3];
    } else if (!recipe.nodata.empty()) {
      const Histogram bins = counts_by_cpu(make_tiff(recipe), {.keep_nodata = true}).value().at(0).histogram;
      const uint32_t commonest = std::ranges::max(bins, {}, &Bin::count).key;
      recipe.nodata = std::to_string(value_of(PixelFormat::bands(1, recipe.type), commonest));
    }
    CountOptions options = random_view(random, longest_side);
    options.keep_nodata = i % 7 == 0;
    if (i % 5 == 0) options.ignore = {0, 100};
    if (i % 5 == 1) options.range = {-5, 15};
    const File file = make_tiff(recipe);
    const auto counts = counts_by_stages(file, options);
    const bool blends = options.resize && options.filter != ResizeFilter::nearest;
    // A blend of the smallest floats may be subnormal.
    if (!counts && blends && recipe.type == SampleType::f32) continue;
    ASSERT_TRUE(counts && agree(*counts, counts_by_cpu(file, options).value())) << i;
    if (blends && !recipe.nodata.empty() && options.ignore.empty() && counts->at(0).ignored != 0)
      ++blended_around_nodata[recipe.type];
  }
  EXPECT_EQ(blended_around_nodata.size(), 5U);
}

TEST(TiffStages, LeaveInvalidSamplesOut) {
  std::mt19937 random(12);
  int with_both = 0;
  for (int number = 0; number < 200; ++number) {
    TiffRecipe recipe = TiffRecipe::random(random, 60);
    recipe.has_alpha = recipe.channels == 2;
    recipe.has_zeros = true;
    recipe.validity_bands = !recipe.has_alpha || number % 2 == 0 ? 1 : 0;
    CountOptions options = number % 3 == 0 ? random_view(random, 60) : CountOptions{};
    options.mask_alpha = true;
    const File file = make_tiff(recipe);
    const auto counts = counts_by_stages(file, options);
    ASSERT_TRUE(counts) << number;
    EXPECT_TRUE(agree(*counts, counts_by_cpu(MemorySource(file), options).value())) << number;
    with_both += counts->at(0).ignored != 0 && !counts->at(0).histogram.empty() ? 1 : 0;
  }
  EXPECT_GT(with_both, 100);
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
