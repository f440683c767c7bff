// Decoded pixels on every route, against a naive loop.

#include <algorithm>
#include <random>

#include "core/totals.hpp"
#include "pipeline/pixel_scan.hpp"
#include "tests/support/route_cases.hpp"

namespace histo::test {
namespace {

ImageCounts naive_counts(const PixelSpan& image) {
  const PixelFormat format = image.format;
  std::vector<uint64_t> table(size_t{format.bins()} * format.channels);
  for (size_t i = 0; i < image.bytes.size() / format.sample_bytes(); ++i) {
    const uint8_t* sample = &image.bytes[i * format.sample_bytes()];
    int value = format.sample_bytes() == 1 ? sample[0] : sample[0] + 256 * sample[1];
    if (value >= static_cast<int>(format.bins()) + format.lowest_value())
      value -= static_cast<int>(format.bins());
    ++table[i % format.channels * format.bins() + (value - format.lowest_value())];
  }
  return from_dense(format, table);
}

struct Shape {
  PixelFormat format;
  size_t pixels;
};

// Lays images out in `memory`, `gap` bytes apart. Their bytes are random, of few values, or constant, in
// turn.
std::vector<PixelSpan> fill(std::span<uint8_t> memory, const std::vector<Shape>& shapes, size_t gap) {
  std::minstd_rand random(shapes.size());
  std::vector<PixelSpan> images;
  for (const auto& [format, pixels] : shapes) {
    const auto bytes = memory.first(pixels * format.pixel_bytes());
    const uint32_t varying_bits = std::array{0xFFU, 0x83U, 0U}[images.size() % 3];
    const uint32_t constant = random();
    for (uint8_t& byte : bytes) byte = (random() >> 8 & varying_bits) ^ constant;
    images.push_back({format, bytes});
    memory = memory.subspan(bytes.size() + gap);
  }
  return images;
}

size_t bytes_of(const std::vector<Shape>& shapes, size_t gap) {
  size_t bytes = 0;
  for (const Shape& shape : shapes) bytes += shape.pixels * shape.format.pixel_bytes() + gap;
  return bytes;
}

void expect_naive_counts(const Route& route, const std::vector<PixelSpan>& images) {
  PixelScanner scanner(route.options, nullptr, route.factory);
  const std::vector<ImageCounts> counts = scanner.per_image(images);
  Totals totals;
  for (size_t i = 0; i < images.size(); ++i) {
    const ImageCounts expected = naive_counts(images[i]);
    ASSERT_TRUE(counts[i] == expected)
        << "image " << i << ", " << images[i].format.name() << ", " << images[i].bytes.size() << " bytes";
    totals.add_image(images[i].format, expected);
  }
  const std::vector<Group> groups = totals.take_groups();
  for (int call = 0; call < 2; ++call) EXPECT_TRUE(scanner.totals(images) == groups) << "call " << call;
}

void expect_naive_counts(const Route& route, const std::vector<Shape>& shapes) {
  constexpr size_t kGap = 2;
  std::vector<uint8_t> memory(bytes_of(shapes, kGap));
  expect_naive_counts(route, fill(memory, shapes, kGap));
}

std::vector<Shape> random_shapes(size_t count, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<Shape> shapes;
  for (size_t i = 0; i < count; ++i) {
    const auto type = static_cast<SampleType>(random() % 3 != 0 ? random() % 5 / 4 : 2 + random() % 2);
    const uint32_t channels = std::array{1, 1, 2, 3, 3, 4, 5}[random() % 7];
    shapes.push_back({PixelFormat::bands(channels, type), 1 + random() % (size_t{2} << random() % 16)});
  }
  return shapes;
}

TEST_P(EveryRoute, CountsRandomShapes) { expect_naive_counts(GetParam(), random_shapes(80, 1)); }

TEST_P(EveryRoute, CountsEveryShortLength) {
  std::vector<Shape> shapes;
  for (uint32_t channels = 1; channels <= 5; ++channels) {
    for (size_t pixels = 0; pixels <= 50; ++pixels)
      shapes.push_back({PixelFormat::bands(channels, SampleType::u8), pixels});
    shapes.push_back({PixelFormat::bands(channels, SampleType::u8), 10000});
  }
  for (size_t pixels = 1; pixels <= 18; ++pixels)
    shapes.push_back({PixelFormat::bands(1, SampleType::u16), pixels});
  expect_naive_counts(GetParam(), shapes);
}

TEST_P(EveryRoute, CountsImagesLargerThanASlot) {
  expect_naive_counts(GetParam(), {{PixelFormat::of(ColorModel::rgb, SampleType::u8), 3'000'001},
                                   {PixelFormat::bands(2, SampleType::i16), 150'001},
                                   {PixelFormat::of(ColorModel::gray, SampleType::u8), 1'000'003},
                                   {PixelFormat::of(ColorModel::rgba, SampleType::u8), 700'001}});
}

TEST_P(EveryRoute, CountsManyBands) {
  expect_naive_counts(GetParam(), {{PixelFormat::bands(13, SampleType::u16), 64 * 64},
                                   {PixelFormat::bands(224, SampleType::u8), 999},
                                   {PixelFormat::bands(13, SampleType::u16), 1},
                                   {PixelFormat::bands(37, SampleType::i16), 301}});
}

TEST_P(EveryRoute, CountsPinnedImagesWhereTheyAre) {
  if (!GetParam().uses_device()) GTEST_SKIP() << "the CPU has no pinned memory";
  std::vector<Shape> shapes = random_shapes(40, 2);
  shapes.push_back({PixelFormat::of(ColorModel::rgb, SampleType::u8), 500'001});
  const auto device = GetParam().factory({{0}})[0].open();
  const auto pinned = device->make_slot(bytes_of(shapes, 0));
  expect_naive_counts(GetParam(), fill(pinned->memory(), shapes, 0));
}

}  // namespace
}  // namespace histo::test
