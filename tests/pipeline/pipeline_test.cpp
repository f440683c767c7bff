#include <algorithm>
#include <filesystem>
#include <thread>

#include "pipeline/scan.hpp"
#include "tests/support/dataset.hpp"
#include "tests/support/fake_device.hpp"
#include "tests/support/jpeg_maker.hpp"
#include "tests/support/route_cases.hpp"
#include "tests/support/tiff_maker.hpp"

namespace histo::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Cpu, EveryRoute,
                         testing::Values(Route{
                             "five_threads", {}, {.device = DeviceChoice::cpu, .threads = 5}}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Fake, EveryRoute, testing::ValuesIn(routes_through(fake_devices())),
                         testing::PrintToStringParamName());

std::vector<Card> no_devices(const DeviceRequest& /*request*/) { throw DeviceError("none here"); }

class Pipeline : public testing::Test {
 protected:
  Pipeline() {
    for (uint32_t seed = 0; seed < 40; ++seed)
      dataset_.add(make_jpeg({.width = 160, .height = 120, .seed = seed}));
  }

  Result run(const RunOptions& options) {
    return scan_on(fake_devices(controls_), {{{dataset_.path()}}, {}, options});
  }
  std::vector<Group> truth() { return run({.device = DeviceChoice::cpu}).groups; }

  Dataset dataset_;
  std::shared_ptr<FakeControls> controls_ = std::make_shared<FakeControls>();
};

TEST_F(Pipeline, ADeviceFaultEndsTheRunInEveryMode) {
  for (const Mode mode : {Mode::serial, Mode::bulk, Mode::streams}) {
    controls_->failing_batch = controls_->batches + 2;
    EXPECT_THROW(run({.mode = mode, .threads = 4, .batch_bytes = 1}), DeviceError);
  }
}

TEST_F(Pipeline, AFileThatFailsWhileItIsHashedStaysOutOfThePools) {
  struct LikeAStore : RecordSink {
    bool takes_packed_bins() const override { return true; }
    bool wants_content_hash() const override { return true; }
    std::function<void()> prepare(std::span<const FileRecord> /*records*/) override { return {}; }
  } sink;
  Dataset first;
  File tiff = make_tiff({.photometric = 2});
  tiff.resize(4 << 20);  // so that only the hash reads its end
  first.add(tiff);
  const std::filesystem::path path = *std::filesystem::directory_iterator(first.path());
  controls_->before_each_slot = [&] { std::filesystem::resize_file(path, 3 << 20); };
  const Result result =
      scan_on(fake_devices(controls_),
              {{{path, dataset_.path()}}, {}, {.mode = Mode::streams, .threads = 1}, {&sink}});
  ASSERT_EQ(result.failed.size(), 1U);
  EXPECT_EQ(result.failed[0].reason, "the file shrank while it was read");
  EXPECT_TRUE(result.groups == truth());
}

TEST_F(Pipeline, TheProfileHasTheHostsPartOfDecodingOnADevice) {
  Timeline timeline(true);
  ScanRequest request{{{dataset_.path()}}, {}, {.mode = Mode::streams}};
  request.timeline = &timeline;
  EXPECT_EQ(scan_on(fake_devices(controls_), request).run.decoded_on_gpu, 40U);
  EXPECT_EQ(std::ranges::count(timeline.events(), std::string_view(stage::kDecode), &TimelineEvent::stage),
            40);
}

TEST_F(Pipeline, SerialModeSendsOneImageAtATime) {
  const Result result = run({.mode = Mode::serial, .threads = 4});
  EXPECT_EQ(controls_->batches, 40);
  EXPECT_EQ(controls_->most_in_flight, 1);
  EXPECT_EQ(result.run.mode, Mode::serial);
  EXPECT_EQ(result.run.device, "fake:0");
}

TEST_F(Pipeline, BulkModeSendsOneBatchAtATimeAndReadsBackOnlyTotals) {
  const Result result = run({.mode = Mode::bulk, .decode = DecodeChoice::cpu, .threads = 2});
  EXPECT_LT(controls_->batches, 40);
  EXPECT_EQ(controls_->most_in_flight, 1);
  EXPECT_EQ(controls_->result_bytes, 0U);
  EXPECT_TRUE(result.groups == truth());
}

TEST_F(Pipeline, ASmallDeviceGivesTheSameCounts) {
  dataset_.add(make_jpeg({.width = 900, .height = 900}));
  controls_->work_bytes = 1 << 20;
  controls_->pool_bytes = 0;
  const Result result = run({.mode = Mode::streams});
  EXPECT_EQ(result.run.decoded_on_gpu, 40U);
  EXPECT_TRUE(result.groups == truth());
}

TEST_F(Pipeline, SeveralDevicesShareTheWork) {
  const Result result = run({.device = DeviceChoice::cuda, .gpus = {}, .threads = 1, .batch_bytes = 1});
  EXPECT_EQ(result.run.device, "fake:0+fake:1+fake:2");
  EXPECT_TRUE(result.groups == truth());
}

TEST_F(Pipeline, AllDevicesAreThoseThatCanBeUsed) {
  controls_->old_card = 0;
  controls_->full_card = 2;
  const Result result = run({.device = DeviceChoice::cuda, .gpus = {}});
  EXPECT_EQ(result.run.device, "fake:1");
  EXPECT_EQ(result.run.why_no_gpu, "fake:0 was left out: it is too old; fake:2 was left out: it is full");
  EXPECT_TRUE(result.groups == truth());

  EXPECT_THROW(run({.device = DeviceChoice::cuda, .gpus = {1, 2}}), DeviceError);
  const DeviceFactory unusable = [&](const DeviceRequest&) { return fake_devices(controls_)({{0, 2}}); };
  EXPECT_THROW(scan_on(unusable, {{{dataset_.path()}}, {}, {.device = DeviceChoice::cuda, .gpus = {}}}),
               DeviceError);
}

TEST_F(Pipeline, TheCpuTakesOverWhenPinnedMemoryIsRefused) {
  controls_->pinnable_slots = 0;
  for (const Mode mode : {Mode::serial, Mode::bulk, Mode::streams}) {
    for (const DecodeChoice decode : {DecodeChoice::gpu, DecodeChoice::cpu}) {
      controls_->slots = 0;
      const Result result = run({.mode = mode, .decode = decode, .threads = 1});
      EXPECT_EQ(result.run.device, "cpu+fake:0");
      EXPECT_EQ(result.run.why_no_gpu,
                "fake:0 was refused pinned memory (out of memory), so the CPU took over");
      EXPECT_TRUE(result.groups == truth());
    }
  }
}

TEST_F(Pipeline, ADemandedDeviceGoesOnWithoutPinnedMemory) {
  controls_->pinnable_slots = 0;
  const Result result = run({.device = DeviceChoice::cuda, .threads = 1});
  EXPECT_EQ(result.run.decoded_on_gpu, 40U);
  EXPECT_EQ(result.run.why_no_gpu,
            "fake:0 was refused pinned memory (out of memory), so its copies were slower");
  EXPECT_TRUE(result.groups == truth());
}

TEST_F(Pipeline, WithoutAGpuOnlyADemandForOneFails) {
  ScanRequest request{{{dataset_.path()}}, {}, {.mode = Mode::bulk}};
  const Result result = scan_on(no_devices, request);
  EXPECT_EQ(result.run.device, "cpu");
  EXPECT_EQ(result.run.mode, std::nullopt);
  request.run.device = DeviceChoice::cuda;
  EXPECT_THROW(scan_on(no_devices, request), DeviceError);
}

TEST_F(Pipeline, StopsWhenCancelled) {
  std::atomic<bool> cancel = false;
  const ScanRequest request{.inputs = {{dataset_.path()}},
                            .run = {.mode = Mode::streams, .threads = 1, .batch_bytes = 1},
                            .on_progress = [&](const Progress&) { cancel = true; },
                            .cancel = &cancel};
  EXPECT_THROW(scan_on(fake_devices(), request), Cancelled);
}

}  // namespace
}  // namespace histo::test
