#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "core/error.hpp"
#include "count/cpu_counter.hpp"
#include "count/key_counter.hpp"

namespace histo {
namespace {

template <typename Sample>
Bytes bytes_of(const std::vector<Sample>& samples) {
  return {reinterpret_cast<const uint8_t*>(samples.data()), samples.size() * sizeof(Sample)};
}

template <typename Give>
ImageCounts counted(const ImageInfo& image, uint64_t pixels, Give give) {
  const CountOptions options;
  Totals unused;
  CpuCounter counter(options, unused);
  counter.begin(image, pixels, {});
  give(counter);
  return counter.end()->counts;
}

Histogram histogram_of(const std::map<uint32_t, uint64_t>& counts) {
  Histogram histogram;
  for (const auto& [key, count] : counts) histogram.push_back({key, count});
  return histogram;
}

TEST(CpuCounter, RunsOfBytesEqualAPlainLoop) {
  std::mt19937 random(1);
  for (uint32_t channels = 1; channels <= 5; ++channels) {
    std::vector<uint8_t> samples;
    std::vector<uint64_t> table(size_t{channels} * 256);
    while (samples.size() < 300000) {
      const uint64_t pixel = random() * 977;
      for (size_t left = channels * (1 + random() % (pixel % 5 == 0 ? 3 : 900)); left > 0; --left) {
        samples.push_back(pixel >> 8 * (samples.size() % channels));
      }
    }
    for (size_t i = 0; i < samples.size(); ++i) ++table[i % channels * 256 + samples[i]];
    const PixelFormat format = PixelFormat::bands(channels, SampleType::u8);
    EXPECT_EQ(
        counted({format}, samples.size() / channels, [&](PixelSink& sink) { sink.write(samples, channels); }),
        from_dense(format, table));
  }
}

TEST(CpuCounter, FloatsEqualAPlainLoop) {
  std::mt19937 random(1);
  std::vector<float> samples(1500007);
  std::map<uint32_t, uint64_t> sketch;
  Moments moments;
  for (float& sample : samples) {
    sample = random() % 5000 == 0 ? NAN
                                  : std::ldexp(static_cast<float>(random() % 9000) - 99, random() % 2 * -140);
    if (std::isnan(sample)) continue;
    ++sketch[sketch_key(sample)];
    moments.merge({1, sample, sample, sample, 0});
  }
  const ChannelCounts found = counted({PixelFormat::bands(1, SampleType::f32)}, samples.size(),
                                      [&](PixelSink& sink) { sink.write(bytes_of(samples), 4); })[0];
  EXPECT_EQ(found.histogram, histogram_of(sketch));
  EXPECT_EQ(found.ignored, samples.size() - moments.count);
  EXPECT_EQ(found.moments.min, moments.min);
  EXPECT_EQ(found.moments.max, moments.max);
  EXPECT_NEAR(found.moments.mean / moments.mean, 1, 1e-13);
  EXPECT_NEAR(found.moments.squared_deviations / moments.squared_deviations, 1, 1e-13);
}

TEST(CpuCounter, MaskedAndRepeatedSamples) {
  constexpr uint64_t kTimes = uint64_t{1} << 40;
  const ImageCounts counts =
      counted({PixelFormat::bands(2, SampleType::i16)}, 2 + kTimes, [](PixelSink& sink) {
        sink.write_masked(bytes_of<int16_t>({0, 7, -1, 9}), bytes_of<uint8_t>({1, 0, 0, 1}));
        sink.repeat(bytes_of<int16_t>({3, 4}), kTimes, bytes_of<uint8_t>({1, 0}));
      });
  EXPECT_EQ(counts, (ImageCounts{{{{32768, 1}, {32771, kTimes}}, 1}, {{{32777, 1}}, 1 + kTimes}}));
}

TEST(CpuCounter, SketchesOfManyBandsStayWithinTheLimit) {
  std::mt19937 random(1);
  std::vector<uint32_t> samples(size_t{20} << 16);
  for (uint32_t& sample : samples) sample = random();
  const auto give = [&](PixelSink& sink) {
    sink.limit_memory(10 << 20);
    sink.write(bytes_of(samples), 80);
  };
  EXPECT_THROW(counted({PixelFormat::bands(20, SampleType::f32)}, 1 << 16, give), FileError);
}

TEST(Keys, ScatteredOrCloseEqualAMap) {
  std::mt19937 random(1);
  KeyCounter counter;
  Histogram counted_keys;
  BinTable table;
  std::map<uint32_t, uint64_t> expected;
  for (const uint32_t spread : {1U << 24, 5U, 3000U, 70000U, 1U << 24}) {
    std::vector<uint32_t> keys(2000);
    for (uint32_t& key : keys) ++expected[key = random() % spread];
    counter.add(keys, counted_keys);
    Histogram all_but_one;
    counter.add(std::span(keys).subspan(1), all_but_one);
    table.add(all_but_one);
    ++table[keys[0]];
  }
  EXPECT_EQ(counted_keys, histogram_of(expected));
  EXPECT_EQ(table.take(), histogram_of(expected));
}

}  // namespace
}  // namespace histo
