#include <gtest/gtest.h>

#include <cmath>

#include "core/error.hpp"
#include "core/even_bins.hpp"
#include "core/statistics.hpp"
#include "core/totals.hpp"

namespace histo {
namespace {

const PixelFormat kGray8 = PixelFormat::of(ColorModel::gray, SampleType::u8);
const PixelFormat kIndex8 = PixelFormat::of(ColorModel::index, SampleType::u8);
const PixelFormat kFloat = PixelFormat::bands(1, SampleType::f32);

TEST(PixelFormat, NamesRoundTrip) {
  for (const char* name :
       {"gray8", "graya16", "rgb8", "rgba16", "cmyk8", "index16", "bands13-u16", "bands1-f32", "bands3-u8"}) {
    EXPECT_EQ(PixelFormat::parse(name).value().name(), name);
  }
  EXPECT_FALSE(PixelFormat::parse("bands0-u8"));
  EXPECT_FALSE(PixelFormat::parse("cmyk16"));
  EXPECT_EQ(PixelFormat::of(ColorModel::cmyk, SampleType::u16).name(), "bands4-u16");
}

TEST(PixelFormat, BinZeroIsTheMostNegativeValue) {
  const auto format = PixelFormat::bands(1, SampleType::i16);
  EXPECT_EQ(format.bin_of(-32768), 0U);
  EXPECT_EQ(format.bin_of(32767), 65535U);
  EXPECT_FALSE(format.bin_of(32768));
  EXPECT_FALSE(format.bin_of(0.5));
  EXPECT_FALSE(format.bin_of(NAN));
}

TEST(Statistics, PoolsBlackAndWhite) {
  const ChannelCounts channel{{{0, 1ULL << 50}, {255, 1ULL << 50}}};
  const Statistics statistics = statistics_of(kGray8, channel);
  EXPECT_EQ(statistics.mean, 127.5);
  EXPECT_EQ(statistics.std, 127.5);
  EXPECT_EQ(percentiles_of(kGray8, channel, statistics, {50 * kOnePercent, 75 * kOnePercent}),
            (std::vector<long double>{0, 255}));
}

TEST(Moments, MergeKeepsASmallSpreadOnALargeMean) {
  Moments moments{1, 1e15, 1e15, 1e15, 0};
  moments.merge({1, 1e15 + 2, 1e15 + 2, 1e15 + 2, 0});
  EXPECT_EQ(moments.mean, 1e15 + 1);
  EXPECT_EQ(moments.squared_deviations, 2);
}

TEST(Sketch, KeepsOrderAndItsStatedError) {
  uint32_t previous = 0;
  for (const double value : {-3e38, -8191.0, -0.1, 0.0, 1e-30, 0.1, 8191.0, 123456789.0}) {
    const uint32_t key = sketch_key(value);
    EXPECT_GT(key, previous);
    EXPECT_LE(std::abs(value_of(kFloat, key) - value), std::abs(value) / 4096);
    previous = key;
  }
  EXPECT_EQ(value_of(kFloat, sketch_key(-8191)), -8191);
  EXPECT_EQ(sketch_key(-0.0), sketch_key(0.0));
}

TEST(EvenBins, TheLastBinIncludesItsUpperEdge) {
  const BinnedCounts binned =
      rebin(kGray8, {{{9, 1}, {10, 2}, {15, 4}, {20, 8}, {21, 16}}}, EvenBins(2, {10, 20}));
  EXPECT_EQ(binned.counts, (std::vector<uint64_t>{2, 12}));
  EXPECT_EQ(binned.below, 1U);
  EXPECT_EQ(binned.above, 16U);
  EXPECT_THROW(EvenBins(2, {1, 1}), UsageError);
  EXPECT_THROW(EvenBins(0, {0, 1}), UsageError);
}

TEST(LeaveOut, MovesNodataAndIgnoredValuesOnce) {
  ImageCounts counts{{{{0, 5}, {7, 1}, {255, 2}}}};
  leave_out(counts, {.format = kGray8, .nodata = 0}, {.ignore = {255, 0, 300}});
  EXPECT_EQ(counts[0].histogram, (Histogram{{7, 1}}));
  EXPECT_EQ(counts[0].ignored, 7U);
}

TEST(Totals, WeighsClassesByMedianFrequency) {
  Totals first;
  first.add_image(kIndex8, {{{{0, 6}, {1, 2}}}});
  Totals totals;
  totals.add_image(kIndex8, {{{{0, 4}, {2, 4}}}});
  totals.add_group(first.take_groups().at(0));
  const std::vector<MaskClass> expected{{0, 10, 2, 16, 0.8}, {1, 2, 1, 8, 2}, {2, 4, 1, 8, 1}};
  EXPECT_EQ(totals.take_groups().at(0).classes, expected);
}

}  // namespace
}  // namespace histo
