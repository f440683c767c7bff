#include "pipeline/router.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "pipeline/scan.hpp"
#include "tests/support/dataset.hpp"
#include "tests/support/fake_device.hpp"
#include "tests/support/png_maker.hpp"

namespace histo::test {
namespace {

class Routing : public testing::Test {
 protected:
  static constexpr unsigned kThreads = 2;

  // As if the CPU had taken a tenth of a second over one such file.
  void note_slow(const File& bytes) {
    const MemorySource source(bytes);
    router_.note_cpu_decode({*sniff(bytes, "").format, source, {}}, 0.1);
    router_.note_job({nullptr, 1}, 0.1, 0);
  }

  bool starts_for(const LookAhead::Status& listing) {
    router_.next_job(listing);
    if (router_.is_undecided()) return false;
    gpus_.start().wait();
    return router_.next_job(listing).ring != nullptr;
  }

  const CountOptions counting_{};
  const Codecs codecs_{counting_, {}, nullptr};
  Gpus gpus_{{}, kThreads, fake_devices(), nullptr};
  Router router_{gpus_, codecs_, counting_, {}, kThreads, ScanRequest().seconds_worth_a_gpu};
};

TEST_F(Routing, StartsAnOptionalGpuOnlyForEnoughWork) {
  note_slow(make_jpeg({}));
  EXPECT_FALSE(starts_for({.waiting = 2}));
  EXPECT_EQ(gpus_.least_busy_ring(), nullptr);
  EXPECT_TRUE(starts_for({.waiting = 1200}));
}

TEST_F(Routing, CountsTheWorkThatIsNotYetListed) {
  note_slow(make_png({}));
  EXPECT_TRUE(starts_for({.waiting = 2, .to_come = 1200}));
}

TEST_F(Routing, StartsNoGpuForFilesThatItWouldNotTake) {
  File without_end = make_png({});
  without_end.resize(without_end.size() - 12);
  note_slow(without_end);
  EXPECT_FALSE(starts_for({.waiting = 1000000}));
}

TEST_F(Routing, StartsAGpuForLargeFilesBeforeAnyHasEnded) {
  File bytes = make_jpeg({});
  bytes.resize(120'000'000);
  const MemorySource source(bytes);
  const Companions none;
  const ImageFile file{*sniff(bytes, "").format, source, none};
  for (int met = 0; met < 3; ++met) EXPECT_EQ(router_.ring_for_huge(file), nullptr);
  EXPECT_NE(router_.ring_for_huge(file), nullptr);
}

TEST(Router, LetsTheGpuJoinInMidRun) {
  Dataset dataset;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    dataset.add(seed % 2 == 0 ? make_png({.width = 200, .height = 100, .seed = seed, .deflate = {.level = 1}})
                              : make_jpeg({.width = 200, .height = 200, .seed = seed}));
  }
  std::atomic<bool> has_opened = false;
  const DeviceFactory factory = [&](const DeviceRequest& request) {
    auto cards = fake_devices()(request);
    has_opened = true;
    return cards;
  };
  ScanRequest request{.inputs = {{dataset.path()}}, .run = {.threads = 1}, .seconds_worth_a_gpu = 2e-3};
  // Gives the other thread its turn, so that the run cannot end first.
  request.on_progress = [&](const Progress&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(has_opened ? 5 : 100));
  };
  const Result result = scan_on(factory, request);

  EXPECT_EQ(result.run.device, "cpu+fake:0");
  EXPECT_GT(result.run.decoded_on_gpu, 0U);
  EXPECT_LT(result.run.decoded_on_gpu, dataset.size());
  EXPECT_TRUE(result.groups == scan({.inputs = request.inputs, .run = {.device = DeviceChoice::cpu}}).groups);
}

TEST(Router, KeepsWhyCudaDidNotStart) {
  const auto why = [](const RunOptions& options, const auto& error) {
    Gpus gpus(
        options, 1, [&](const DeviceRequest&) -> std::vector<Card> { throw error; }, nullptr);
    if (gpus.are_optional()) gpus.start();
    RunSummary run;
    gpus.describe(true, run);
    return run.why_no_gpu;
  };
  EXPECT_EQ(why({}, DeviceError("the driver is too old")), "the driver is too old");
  EXPECT_EQ(why({}, NoGpu("no driver")), "");
  EXPECT_EQ(why({.mode = Mode::bulk}, NoGpu("no driver")), "no driver");
}

}  // namespace
}  // namespace histo::test
