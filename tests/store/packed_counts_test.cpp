#include "store/schema/packed_counts.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace histo {
namespace {

using namespace std::string_literals;

const PixelFormat kGray = PixelFormat::of(ColorModel::gray, SampleType::u8);

TEST(PackedCounts, FollowTheDocumentedLayout) {
  // None ignored, two bins: +3; a gap of 3, then -2.
  EXPECT_EQ(pack_counts(kGray, {{{{0, 3}, {4, 1}}}}), "\x00\x02\x07\x00\x03\x04"s);
}

TEST(PackedCounts, KeepLargeCountsAndEveryBitOfTheMoments) {
  const PixelFormat format = PixelFormat::bands(2, SampleType::u64);
  const ImageCounts counts{{.histogram = {{0, 1}, {1, 127}, {2, 1 << 14}, {2 * kSketchSign - 1, 1ULL << 62}},
                            .ignored = UINT64_MAX,
                            .moments = {3, -1e-4000L, 0xFFFFFFFFFFFFFFFFp0L, 1.0L / 3, 1e4000L},
                            .in_range = {{7, 7}}},
                           {}};
  EXPECT_EQ(unpack_counts(format, pack_counts(format, counts)), counts);
}

TEST(PackedCounts, KeepTheSignOfZero) {
  const PixelFormat format = PixelFormat::bands(1, SampleType::f32);
  const ImageCounts counts{{.moments = {1, -0.0L, 0, 0, 0}}};
  const ImageCounts again = unpack_counts(format, pack_counts(format, counts)).value_or(ImageCounts(1));
  EXPECT_TRUE(std::signbit(again[0].moments.min));
}

TEST(PackedCounts, RefuseWhatNoPackingGives) {
  const std::string packed = pack_counts(kGray, {{{{0, 300}, {255, 1}}}});
  for (size_t size = 0; size < packed.size(); ++size)
    EXPECT_FALSE(unpack_counts(kGray, packed.substr(0, size)));
  EXPECT_FALSE(unpack_counts(kGray, packed + '\0'));
  EXPECT_FALSE(unpack_counts(kGray, pack_counts(kGray, {{{{256, 1}}}})));
  EXPECT_FALSE(unpack_counts(kGray, "\x00\x01\x00\x01\x00"s));          // two gaps in a row
  EXPECT_FALSE(unpack_counts(kGray, "\x00\xFF\xFF\xFF\xFF\xFF\x7F"s));  // more bins than bytes
}

}  // namespace
}  // namespace histo
