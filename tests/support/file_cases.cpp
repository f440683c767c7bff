// JPEG files on every route, against libjpeg-turbo on one thread.

#include "tests/support/jpeg_maker.hpp"
#include "tests/support/like_the_cpu.hpp"
#include "tests/support/png_maker.hpp"
#include "tests/support/tiff_maker.hpp"

namespace histo::test {
namespace {

TEST_P(EveryRoute, DecodesSeededJpegsInEveryColour) {
  std::mt19937 random(3);
  for (const ColorMode color : {ColorMode::native, ColorMode::rgb, ColorMode::gray}) {
    Dataset dataset;
    while (dataset.size() < 60) dataset.add(make_jpeg(JpegRecipe::random(random, 200)));
    const Result result = result_like_the_cpu(GetParam(), dataset, {.color = color, .ignore = {0, 128}});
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
  EXPECT_EQ(result_like_the_cpu(GetParam(), dataset).run.decoded_on_gpu,
            on_device(GetParam(), dataset.size()));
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
  const Result result = result_like_the_cpu(GetParam(), dataset);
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
  Route route = GetParam();
  route.options.decode = DecodeChoice::cpu;
  const Result result = result_like_the_cpu(route, dataset);
  EXPECT_EQ(result.failed.size(), 2U);
  EXPECT_EQ(result.run.decoded_on_gpu, 0U);
}

// Slots this few and small fit any last-level cache, so a file after a plain JPEG is read into one.
TEST_P(EveryRoute, CountsWhateverFollowsAJpegIntoASlot) {
  std::mt19937 random(5);
  Dataset dataset;
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const File jpeg =
        make_jpeg({.width = 40 + 9 * seed, .height = 160, .content = Content::noise, .seed = seed});
    for (const File& next : {jpeg, make_jpeg({.is_progressive = true, .seed = seed}),
                             make_png({.seed = seed}), make_tiff({.seed = seed}), damage(jpeg, random)}) {
      dataset.add(jpeg);
      dataset.add(next);
    }
  }
  Route route = GetParam();
  route.options.threads = 2;
  route.options.batch_bytes = 128 << 10;
  for (const CountOptions& options : {CountOptions{}, CountOptions{.resize = Sides{24}}})
    EXPECT_GE(decoded_like_the_cpu(route, dataset, options), on_device(route, 160));
}

}  // namespace
}  // namespace histo::test
