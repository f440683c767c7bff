#include "render/chart/chart.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "device/stage_timer.hpp"
#include "render/chart/scale.hpp"
#include "render/chart/text.hpp"
#include "render/profile.hpp"

namespace histo::chart {
namespace {

bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

std::vector<std::string> labels_of(const Axis& axis, double low, double high) {
  std::vector<std::string> labels;
  for (const Tick& tick : Scale(axis, std::vector{low, high}, 0, 400).ticks(100))
    labels.push_back(tick.label);
  return labels;
}

TEST(Chart, TextStaysText) {
  const std::string text = "<script>\"&\x01\xFF";
  EXPECT_EQ(escape(text), "&lt;script&gt;&quot;&amp;\uFFFD\uFFFD");
  const Axis axis{text};
  const LineChart lines{text, axis, axis, {{text, {{1, 1}}, text}}};
  const BarChart bars{text, axis, {{text, 1}}};
  const TimelineChart timeline{text, {{text, text, 0, 1}}};
  for (const std::string& markup :
       {draw(lines).markup, draw(bars).markup, draw(timeline).markup, html_page(text, "")}) {
    EXPECT_TRUE(contains(markup, escape(text)));
    EXPECT_FALSE(contains(markup, "<script"));
  }
}

TEST(Chart, TicksAreRoundAndDistinct) {
  using Labels = std::vector<std::string>;
  EXPECT_EQ(labels_of({}, 0, 256), (Labels{"0", "100", "200"}));
  EXPECT_EQ(labels_of({}, 60000, 60002), (Labels{"60000", "60000.5", "60001", "60001.5", "60002"}));
  EXPECT_EQ(labels_of({.unit = Unit::seconds, .log = true}, 5e-7, 2e-3),
            (Labels{"1 µs", "10 µs", "100 µs", "1 ms"}));
  EXPECT_EQ(labels_of({.unit = Unit::bytes, .log = true}, 256, 65536),
            (Labels{"256 B", "1 KiB", "4 KiB", "16 KiB", "64 KiB"}));
}

TEST(Chart, OddValuesGiveOnlyFiniteCoordinates) {
  for (const bool log : {false, true}) {
    for (const std::vector<Point>& points : std::vector<std::vector<Point>>{
             {}, {{0, 0}}, {{1, NAN}, {2, INFINITY}}, {{-1.7e308, 1}, {1.7e308, 1}}}) {
      const std::string markup = draw(LineChart{"", {.log = log}, {.log = log}, {{"a", points}}}).markup;
      EXPECT_FALSE(contains(markup, "nan") || contains(markup, "inf")) << markup;
    }
  }
}

TEST(Profile, TheBottleneckAllowsForThreadsAndIdleTime) {
  const std::vector<StageSummary> stages{{stage::kWaitForGpu, false, 9, 9, 1, 1},
                                         {stage::kDecode, false, 400, 4, 0.01, 0.01},
                                         {stage::kCopyToDevice, true, 90, 0.9, 0.01, 0.01}};
  EXPECT_TRUE(
      contains(profile_table(stages, 1, 16), "Bottleneck: copy to device. Copying to the GPU fills 90%"));
  EXPECT_TRUE(contains(profile_table(stages, 4, 2), "Bottleneck: decode. Work on the CPU fills 50%"));
  EXPECT_TRUE(contains(profile_table(stages, 1, 16), "100.0%        4 s       400      10 ms"));
}

TEST(Profile, AGpuThatNoThreadWaitsForIsNotTheBottleneck) {
  std::vector<StageSummary> stages{{stage::kWaitForGpu, false, 10, 0.1, 0.01, 0.01},
                                   {stage::kDecode, false, 1200, 12, 0.01, 0.01},
                                   {"kernel JPEG IDCT", true, 300, 3, 0.01, 0.01}};
  EXPECT_TRUE(contains(profile_table(stages, 1, 16), "Bottleneck: decode. Work on the CPU fills 75%"));
  stages.front().total = 4;
  EXPECT_TRUE(contains(profile_table(stages, 1, 16), "Bottleneck: kernel JPEG IDCT."));
}

TEST(Profile, AStageLeavesOutTheStagesWithinIt) {
  Timeline timeline(true);
  {
    const StageTimer read(&timeline, stage::kRead);
    for (int i = 0; i < 2; ++i) {
      const StageTimer start(&timeline, stage::kCudaStart);
      const StageTimer allocation(&timeline, stage::kDeviceAllocation);
    }
  }
  double total = 0;
  for (const StageSummary& summary : timeline.summaries()) total += summary.total;
  EXPECT_NEAR(total, timeline.events().back().seconds, 1e-12);
}

}  // namespace
}  // namespace histo::chart
