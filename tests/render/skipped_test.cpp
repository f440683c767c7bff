#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/tally.hpp"
#include "render/result_json.hpp"
#include "render/skipped_advice.hpp"

namespace histo {
namespace {

Result skipping(const std::vector<std::string>& paths) {
  Tally tally({});
  for (const std::string& path : paths) tally.add({.path = path});
  return tally.take_result();
}

TEST(SkippedKinds, GoByTheLastExtensionOfTheName) {
  std::string text;
  JsonWriter json(text);
  write_skipped(json, skipping({"a.TXT", "b.txt", "v1.2/README", ".hidden", "x.tar.gz", "q.\"", "a.\xFF",
                                "a.far-too-long-for-an-extension"}));
  EXPECT_EQ(text, R"("skipped":8,"skipped_kinds":{"":2,".\"":1,".gz":1,".txt":2,"other":2})");
}

TEST(SkippedKinds, AreBoundedAndTheSameInAnyOrderOrSplit) {
  std::vector<std::string> paths(50, "a.parquet");
  for (int number = 0; number < 2000; ++number) paths.push_back("part." + std::to_string(number % 700));
  const SkippedKinds whole = skipping(paths).skipped_kinds;
  EXPECT_EQ(whole.extensions.size(), SkippedKinds::kMostExtensions);
  EXPECT_EQ(whole.extensions.at(".parquet"), 50U);
  EXPECT_EQ(whole.extensions.at(".7"), 3U);
  std::mt19937 random(1);
  for (const int split : {0, 90, 1000}) {
    std::ranges::shuffle(paths, random);
    SkippedKinds sum = skipping({paths.begin(), paths.begin() + split}).skipped_kinds;
    sum.add(skipping({paths.begin() + split, paths.end()}).skipped_kinds);
    EXPECT_EQ(sum, whole);
  }
}

TEST(SkippedAdvice, HasALineForEachKindThatMayHoldImages) {
  EXPECT_TRUE(skipped_advice(skipping({"a.txt", "labels.csv.gz", "._a.tar"}).skipped_kinds).empty());
  const auto lines = skipped_advice(
      skipping({"a.MP4", "b.zip", "c.tar.gz", "d.zarr/0.0", "e/zarr.json", "f.npy"}).skipped_kinds);
  ASSERT_EQ(lines.size(), 4U);
  EXPECT_TRUE(lines[0].starts_with("skipped 2 archives (.tar.gz, .zip);"));
  EXPECT_TRUE(lines[1].starts_with("skipped 1 array file (.npy);"));
  EXPECT_TRUE(lines[2].starts_with("skipped 2 Zarr files"));
  EXPECT_TRUE(lines[3].starts_with("skipped 1 video (.mp4);"));
}

TEST(SkippedAdvice, KnowsRecordsByTheirShardsNames) {
  const auto lines = skipped_advice(
      skipping({"a.tfrecord-00003-of-00128", "b.tfrecord", "train/data.mdb", "notes-of-2", "brain.mgz"})
          .skipped_kinds);
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_TRUE(lines[0].starts_with("skipped 3 record files (.mdb, .tfrecord);"));
  EXPECT_TRUE(lines[1].starts_with("skipped 1 file (.mgz);"));
}

}  // namespace
}  // namespace histo
