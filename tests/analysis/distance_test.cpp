#include "analysis/distance.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace histo {
namespace {

TEST(Distances, AreZeroForTheSameShares) {
  const Distribution few = distribution_of({3, 1, 3});
  const Distribution many{{1, 100}, {3, 200}};
  EXPECT_NEAR(wasserstein(few, many), 0, 1e-12);
  EXPECT_NEAR(kolmogorov_smirnov(few, many), 0, 1e-12);
  EXPECT_NEAR(jensen_shannon(few, many), 0, 1e-6);
}

TEST(Distances, OfHalfTheMassMovedByTen) {
  const Distribution a{{0, 1}, {5, 1}};
  const Distribution b{{0, 1}, {15, 1}};
  EXPECT_DOUBLE_EQ(wasserstein(a, b), 5);
  EXPECT_DOUBLE_EQ(wasserstein(b, a), 5);
  EXPECT_DOUBLE_EQ(kolmogorov_smirnov(a, b), 0.5);
  EXPECT_DOUBLE_EQ(jensen_shannon(a, b), std::sqrt(0.5));
}

TEST(Distances, BinsJoinValuesThatNeverRepeat) {
  const Distribution a{{0, 1}, {9, 1}};
  const Distribution b{{1, 1}, {10, 1}};
  EXPECT_DOUBLE_EQ(jensen_shannon(a, b), 1);
  EXPECT_NEAR(jensen_shannon(a, b, 2), 0, 1e-6);
}

TEST(Distances, TakeSignedSamplesAtTheirValues) {
  const PixelFormat format = PixelFormat::bands(1, SampleType::i8);
  EXPECT_DOUBLE_EQ(wasserstein(distribution_of(format, {{0, 4}}), distribution_of({2})), 130);
}

}  // namespace
}  // namespace histo
