// Images under their masks on every route, against a count of both that is made pixel by pixel.

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "codec/codecs.hpp"
#include "core/samples.hpp"
#include "core/statistics.hpp"
#include "core/totals.hpp"
#include "count/transform/canvas.hpp"
#include "pipeline/scan.hpp"
#include "tests/support/dataset.hpp"
#include "tests/support/jpeg_maker.hpp"
#include "tests/support/png_maker.hpp"
#include "tests/support/route_cases.hpp"
#include "tests/support/tiff_maker.hpp"

namespace histo::test {
namespace {

// Of 8 or 16-bit samples and one page.
struct WholeImage {
  WholeImage(const File& file, const CountOptions& options) {
    const Codecs codecs(options, {}, nullptr);
    const MemorySource source(file);
    const auto decoder = codecs.open(*sniff(file, "").format, source, {});
    info = decoder->info();
    pixels.resize(size_t{info.width} * info.height * info.format.pixel_bytes());
    Canvas canvas(info.format, pixels.data(), info.width * info.format.pixel_bytes());
    for (size_t part = 0; part < decoder->parts(); ++part) decoder->decode(part, canvas);
  }

  uint32_t sample(size_t number) const {
    return info.format.sample_bytes() == 1 ? pixels[number] : load_sample<uint16_t>(&pixels[2 * number]);
  }

  ImageInfo info;
  File pixels;
};

class MaskedDataset {
 public:
  explicit MaskedDataset(CountOptions options = {}) : options_(std::move(options)) {
    options_.has_mask = options_.by_class = true;
  }

  void add(const File& image_file, const File& mask_file) {
    images_.add(image_file);
    masks_.add(mask_file);
    is_for_gpu_ &= image_file.size() < 1 << 20;
    const WholeImage image(image_file, options_);
    const WholeImage mask(mask_file,
                          {.color = ColorMode::index, .resize = options_.resize, .crop = options_.crop});
    const PixelFormat format = image.info.format;
    std::map<uint32_t, std::vector<uint64_t>> tables;
    for (size_t pixel = 0; pixel < size_t{image.info.width} * image.info.height; ++pixel) {
      std::vector<uint64_t>& table = tables[mask.sample(pixel)];
      table.resize(size_t{format.bins()} * format.channels);
      for (size_t c = 0; c < format.channels; ++c)
        ++table[c * format.bins() + image.sample(pixel * format.channels + c)];
    }
    FileRecord& record = expected_.emplace_back();
    record.channels.resize(format.channels);
    for (const auto& [label, table] : tables) {
      const ImageCounts counts = from_dense(format, std::span(table));
      record.classes.push_back({label, counts});
      if (label != 0) merge(record.channels, counts);
      for (size_t c = 0; label == 0 && c < counts.size(); ++c)
        record.channels[c].ignored = total_count(counts[c].histogram);
    }
    foreground_.add_image(format, record.channels);
  }

  // The foreground's totals alone, and then each image's classes.
  void expect_counted_by(const Route& route, const Limits& limits = {}) {
    ScanRequest request{{{images_.path()}}, options_, route.options};
    request.inputs.choice.mask = masks_.path();
    request.run.limits = limits;
    request.counting.by_class = false;
    const Result result = scan_on(route.factory, request);
    ASSERT_TRUE(result.failed.empty()) << result.failed[0].reason;
    EXPECT_TRUE(result.groups == Totals(foreground_).take_groups());
    if (route.uses_device() && is_for_gpu_) {
      EXPECT_EQ(result.run.decoded_on_gpu, expected_.size());
    }

    Records kept;
    request.counting.by_class = true;
    request.sinks = {&kept};
    EXPECT_TRUE(scan_on(route.factory, request).groups == result.groups);
    ASSERT_EQ(kept.all.size(), expected_.size());
    for (size_t i = 0; i < expected_.size(); ++i) {
      const auto is_same = [](const ClassCounts& a, const ClassCounts& b) {
        return a.id == b.id && a.channels == b.channels;
      };
      EXPECT_TRUE(kept.all[i].channels == expected_[i].channels) << kept.all[i].path;
      EXPECT_TRUE(std::ranges::equal(kept.all[i].classes, expected_[i].classes, is_same)) << kept.all[i].path;
    }
  }

 private:
  struct Records : RecordSink {
    std::vector<FileRecord> all;

    std::function<void()> prepare(std::span<const FileRecord> some) override {
      return [this, some] { all.insert(all.end(), some.begin(), some.end()); };
    }
  };

  CountOptions options_;
  Dataset images_;
  Dataset masks_;
  std::vector<FileRecord> expected_;
  Totals foreground_;
  bool is_for_gpu_ = true;
};

// Each kind of image under each kind of mask.
void add_seeded_pairs(MaskedDataset& dataset, std::mt19937& random) {
  const auto pick = [&random](uint32_t count) { return static_cast<uint32_t>(random() % count); };
  for (uint32_t i = 0; i < 20; ++i) {
    const uint32_t width = 1 + pick(150);
    const uint32_t height = 1 + pick(100);
    const auto tiff = [&](uint16_t channels, bool is_tiled, Content content) {
      return make_tiff({.width = width,
                        .height = height,
                        .channels = channels,
                        .compression = std::array<uint16_t, 3>{1, 5, 8}[pick(3)],
                        .tile_width = is_tiled ? 16 + 16 * pick(3) : 0,
                        .block_height = is_tiled ? 16 + 16 * pick(2) : 1 + pick(40),
                        .content = content,
                        .seed = i});
    };
    const File image = i % 4 == 0   ? make_jpeg({.width = width, .height = height, .seed = i})
                       : i % 4 == 1 ? make_png({.width = width, .height = height, .seed = i})
                                    : tiff(1 + pick(5), i % 4 == 2, Content::textured);
    const auto bits = std::array<uint8_t, 3>{1, 4, 8}[i % 5 % 3];
    dataset.add(image, i % 5 < 3 ? make_png({.width = width,
                                             .height = height,
                                             .color_type = 0,
                                             .bits = bits,
                                             .content = i % 2 == 0 ? Content::noise : Content::patches,
                                             .seed = i})
                                 : tiff(1, i % 5 == 3, Content::patches));
  }
}

TEST_P(EveryRoute, CountsSeededImagesByTheirClasses) {
  std::mt19937 random(8);
  for (const CountOptions& options :
       {CountOptions{},
        CountOptions{.color = ColorMode::gray, .resize = Sides{40, 30}, .crop = Sides{50, 20}}}) {
    MaskedDataset dataset(options);
    add_seeded_pairs(dataset, random);
    dataset.expect_counted_by(GetParam());
  }
}

TEST_P(EveryRoute, CountsDeepSamplesUnderDeepLabels) {
  MaskedDataset dataset;
  const File labels =
      make_png({.width = 7, .height = 5, .color_type = 0, .bits = 16, .content = Content::noise});
  dataset.add(make_tiff({.width = 7, .height = 5, .channels = 2, .type = SampleType::u16}), labels);
  dataset.expect_counted_by(GetParam());
}

// An image of 48 bands is in several parts though it has few pixels.
TEST_P(EveryRoute, SharesThePartsOfAMaskedImage) {
  if (GetParam().uses_device() && GetParam().name != "streams")
    GTEST_SKIP() << "one mode will do, as it is slow";
  constexpr uint32_t kSide = 900;
  MaskedDataset dataset;
  const File image = make_tiff({.width = kSide,
                                .height = kSide,
                                .channels = 48,
                                .compression = 1,
                                .tile_width = 64,
                                .content = Content::smooth});
  dataset.add(
      image,
      make_tiff(
          {.width = kSide, .height = kSide, .channels = 1, .block_height = 7, .content = Content::patches}));
  dataset.add(
      image,
      make_png({.width = kSide, .height = kSide, .color_type = 0, .bits = 2, .content = Content::patches}));
  dataset.expect_counted_by(GetParam());
  dataset.expect_counted_by(GetParam(), {.image_memory = kSide * kSide - 1});
}

}  // namespace
}  // namespace histo::test
