// The GPU decoder's stages, run on the host, against libjpeg-turbo.

#include <gtest/gtest.h>

#include <algorithm>

#include "codec/jpeg/gpu/parser.hpp"
#include "tests/support/decoders.hpp"
#include "tests/support/jpeg_maker.hpp"

namespace histo::test {
namespace {

testing::AssertionResult is_taken_and_exact(const File& file, ColorMode color = ColorMode::native) {
  const auto counts = counts_by_stages(file, {color});
  if (!counts) return testing::AssertionFailure() << "left to the CPU";
  if (counts != counts_by_cpu(file, {color})) return testing::AssertionFailure() << "the counts differ";
  return testing::AssertionSuccess();
}

File::iterator find_marker(File& file, uint8_t marker) {
  const std::array<uint8_t, 2> bytes{0xFF, marker};
  return std::search(file.begin(), file.end(), bytes.begin(), bytes.end());
}

void erase_segments(File& file, uint8_t marker) {
  for (auto at = find_marker(file, marker); at != file.end(); at = find_marker(file, marker)) {
    file.erase(at, at + 2 + (at[2] << 8 | at[3]));
  }
}

TEST(JpegStages, EqualLibjpegOnSeededFiles) {
  std::mt19937 random(1);
  for (int i = 0; i < 4000; ++i) {
    const File file = make_jpeg(JpegRecipe::random(random, i % 100 == 0 ? 400 : 90));
    ASSERT_TRUE(is_taken_and_exact(file, static_cast<ColorMode>(i % 3))) << "file " << i;
  }
}

TEST(JpegStages, EqualLibjpegAtEveryEdge) {
  for (const auto& sampling :
       std::vector<std::array<int, 4>>{{1, 1, 1, 1}, {2, 1, 1, 1}, {1, 2, 1, 1}, {2, 2, 1, 1}}) {
    for (uint32_t width = 1; width <= 35; ++width) {
      for (const uint32_t height : {1, 2, 3, 15, 16, 17, 18}) {
        const File file =
            make_jpeg({.width = width, .height = height, .sampling = sampling, .content = Content::noise});
        ASSERT_TRUE(is_taken_and_exact(file)) << width << "x" << height;
      }
    }
  }
}

TEST(JpegStages, TakeTheLongestSides) {
  EXPECT_TRUE(is_taken_and_exact(make_jpeg({.width = 65500, .height = 3, .sampling = {2, 2, 1, 1}})));
  EXPECT_TRUE(is_taken_and_exact(make_jpeg({.width = 3, .height = 65500, .restart_interval = 1})));
}

TEST(JpegStages, UseTheStandardTablesWhenThereAreNone) {
  File file = make_jpeg({.content = Content::noise});
  erase_segments(file, 0xC4);
  EXPECT_TRUE(is_taken_and_exact(file));
}

TEST(JpegStages, StopAtTheEndMarker) {
  File file = make_jpeg({.restart_interval = 2});
  const File second_picture = make_jpeg({.width = 300, .height = 200, .restart_interval = 3});
  file.insert(file.end(), second_picture.begin(), second_picture.end());
  EXPECT_TRUE(is_taken_and_exact(file));
}

TEST(JpegStages, TellRgbByItsIdsWhenNoMarkerDoes) {
  File file = make_jpeg({.keeps_rgb = true, .seed = 123456});
  erase_segments(file, 0xEE);
  EXPECT_TRUE(is_taken_and_exact(file));
}

TEST(JpegStages, TakeLongStreamsWithOneCodeForAllComponents) {
  for (const uint32_t restart_interval : {0, 100}) {
    for (const int luma_blocks : {1, 2}) {
      EXPECT_TRUE(is_taken_and_exact(make_jpeg({.width = 900,
                                                .height = 700,
                                                .keeps_rgb = true,
                                                .sampling = {luma_blocks, luma_blocks, 1, 1},
                                                .quality = 95,
                                                .restart_interval = restart_interval,
                                                .seed = 99999})));
    }
  }
}

// Every block is the same two bits, so a wrong guess stays wrong, and each pass puts only one chunk right.
TEST(JpegStages, SpendOnlyTheirPassesOnAStreamThatNeverSynchronises) {
  JpegRecipe flat{
      .width = 3600, .height = 2000, .is_optimised = true, .content = Content::flat, .seed = 123456};
  EXPECT_TRUE(is_taken_and_exact(make_jpeg(flat)));
  flat.height *= 2;
  EXPECT_FALSE(counts_by_stages(make_jpeg(flat), {ColorMode::native}));
}

TEST(JpegStages, LeaveOtherKindsToTheCpu) {
  EXPECT_FALSE(jpeg::parse_frame(make_jpeg({.is_progressive = true})));
  EXPECT_FALSE(jpeg::parse_frame(make_jpeg({.sampling = {4, 1, 1, 1}})));
  File huge = make_jpeg({});
  std::fill_n(find_marker(huge, 0xC0) + 5, 4, 0xF0);
  EXPECT_FALSE(jpeg::parse_frame(huge));
}

TEST(JpegStages, TakeNoFileThatIsCutShort) {
  const File whole = make_jpeg({.width = 40, .height = 24, .restart_interval = 4});
  for (size_t size = 0; size < whole.size(); ++size) {
    ASSERT_FALSE(counts_by_stages(Bytes(whole).first(size), {ColorMode::native})) << size;
  }
}

TEST(JpegStages, CountADamagedFileOnlyAsLibjpegDoes) {
  std::mt19937 random(2);
  int taken = 0;
  for (int i = 0; i < 600; ++i) {
    const File whole = make_jpeg(JpegRecipe::random(random, 70));
    for (int variant = 0; variant < 10; ++variant) {
      const File file = damage(whole, random);
      const auto counts = counts_by_stages(file, {ColorMode::native});
      taken += counts ? 1 : 0;
      ASSERT_TRUE(!counts || counts == counts_by_cpu(file, {ColorMode::native})) << i << ", " << variant;
    }
  }
  EXPECT_GT(taken, 100);
}

}  // namespace
}  // namespace histo::test
