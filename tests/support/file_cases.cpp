// JPEG files on every route, against libjpeg-turbo on one thread.

#include "pipeline/scan.hpp"
#include "tests/support/dataset.hpp"
#include "tests/support/jpeg_maker.hpp"
#include "tests/support/route_cases.hpp"

namespace histo::test {
namespace {

struct KeepRecords : RecordSink {
  std::vector<FileRecord> records;

  std::function<void()> prepare(std::span<const FileRecord> some) override {
    return [this, some] { records.insert(records.end(), some.begin(), some.end()); };
  }
};

void expect_same(const Result& result, const Result& expected) {
  EXPECT_EQ(result.counted, expected.counted);
  EXPECT_TRUE(result.failed == expected.failed);
  EXPECT_TRUE(result.warnings == expected.warnings);
  EXPECT_TRUE(result.groups == expected.groups);
}

// Compares both the totals alone and each image. Gives the route's result.
Result expect_cpu_counts(const Route& route, const Dataset& dataset, const CountOptions& counting = {},
                         DecodeChoice decode = DecodeChoice::automatic) {
  KeepRecords expected;
  ScanRequest request{{{dataset.path()}}, counting};
  request.run.device = DeviceChoice::cpu;
  request.run.threads = 1;
  request.sinks = {&expected};
  const Result truth = scan(request);

  request.sinks.clear();
  request.run = route.options;
  request.run.decode = decode;
  expect_same(scan_on(route.factory, request), truth);

  KeepRecords kept;
  request.sinks = {&kept};
  Result result = scan_on(route.factory, request);
  expect_same(result, truth);
  EXPECT_EQ(kept.records.size(), dataset.size());
  for (size_t i = 0; i < kept.records.size(); ++i) {
    const FileRecord& record = kept.records[i];
    const FileRecord& wanted = expected.records.at(i);
    EXPECT_TRUE(record.path == wanted.path && record.channels == wanted.channels &&
                record.image.width == wanted.image.width && record.image.height == wanted.image.height)
        << record.path;
  }
  return result;
}

uint64_t on_device(const Route& route, uint64_t images) { return route.uses_device() ? images : 0; }

TEST_P(EveryRoute, DecodesSeededJpegsInEveryColour) {
  std::mt19937 random(3);
  for (const ColorMode color : {ColorMode::native, ColorMode::rgb, ColorMode::gray}) {
    Dataset dataset;
    while (dataset.size() < 60) dataset.add(make_jpeg(JpegRecipe::random(random, 200)));
    const Result result = expect_cpu_counts(GetParam(), dataset, {.color = color, .ignore = {0, 128}});
    EXPECT_EQ(result.counted, dataset.size());
    EXPECT_EQ(result.run.decoded_on_gpu, on_device(GetParam(), dataset.size()));
  }
}

TEST_P(EveryRoute, DecodesJpegsOfManyChunks) {
  Dataset dataset;
  dataset.add(make_jpeg({.width = 1201, .height = 803, .sampling = {2, 2, 1, 1}, .quality = 95, .seed = 77}));
  dataset.add(
      make_jpeg({.width = 900, .height = 500, .quality = 92, .restart_interval = 57, .seed = 1234567}));
  dataset.add(make_jpeg({.width = 800, .height = 600, .keeps_rgb = true, .quality = 95, .seed = 31337}));
  dataset.add(
      make_jpeg({.width = 1001, .height = 603, .quality = 95, .is_progressive = true, .seed = 515151}));
  dataset.add(make_jpeg({.width = 700, .height = 700, .is_gray = true, .content = Content::noise}));
  dataset.add(make_jpeg({.width = 1500, .height = 1000, .content = Content::flat, .seed = 7654321}));
  EXPECT_EQ(expect_cpu_counts(GetParam(), dataset).run.decoded_on_gpu, on_device(GetParam(), dataset.size()));
}

TEST_P(EveryRoute, GivesOddAndDamagedJpegsTheVerdictOfTheCpu) {
  std::mt19937 random(4);
  Dataset dataset;
  dataset.add({});
  dataset.add(make_jpeg({.is_gray = true, .script = {{{0}, 0, 0}, {{0}, 1, 5}}}));
  dataset.add(make_jpeg({.sampling = {1, 1, 2, 1}}));
  while (dataset.size() < 300) {
    const File file = make_jpeg(JpegRecipe::random(random, dataset.size() % 40 == 0 ? 600 : 100));
    dataset.add(dataset.size() % 7 == 0 ? file : damage(file, random));
  }
  const Result result = expect_cpu_counts(GetParam(), dataset);
  EXPECT_GT(result.failed.size(), 100U);
  EXPECT_GT(result.counted, 42U);
}

TEST_P(EveryRoute, AnImageThatFailsLateAddsNothing) {
  Dataset dataset;
  for (const uint32_t side : {40, 1800}) {  // within one slot, and over several
    File cut =
        make_jpeg({.width = side, .height = side, .sampling = {2, 2, 1, 1}, .content = Content::smooth});
    cut.resize(cut.size() - cut.size() / 100 - 10);
    dataset.add(make_jpeg({.seed = side}));
    dataset.add(cut);
  }
  dataset.add(make_jpeg({.width = 30000, .height = 9}));  // one row is more than the smallest slot
  const Result result = expect_cpu_counts(GetParam(), dataset, {}, DecodeChoice::cpu);
  EXPECT_EQ(result.failed.size(), 2U);
  EXPECT_EQ(result.run.decoded_on_gpu, 0U);
}

}  // namespace
}  // namespace histo::test
