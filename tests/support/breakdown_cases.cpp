// Results by class and by group on every route, pooled and from rows, against the CPU's.

#include <random>

#include "analysis/breakdowns.hpp"
#include "device/staging_counter.hpp"
#include "pipeline/scan.hpp"
#include "tests/support/dataset.hpp"
#include "tests/support/decoders.hpp"
#include "tests/support/jpeg_maker.hpp"
#include "tests/support/png_maker.hpp"
#include "tests/support/route_cases.hpp"
#include "tests/support/tiff_maker.hpp"

namespace histo::test {
namespace {

enum class Rows : uint8_t { none, packed, unpacked };

struct RowTaker : RecordSink {
  Rows rows = Rows::none;

  bool takes_packed_bins() const override { return rows == Rows::packed; }
  std::function<void()> prepare(std::span<const FileRecord> /*records*/) override { return {}; }
};

void expect_same_groups(const std::vector<Group>& found, const std::vector<Group>& wanted) {
  ASSERT_EQ(found.size(), wanted.size());
  for (size_t i = 0; i < found.size(); ++i) {
    EXPECT_TRUE(found[i].key() == wanted[i].key());
    EXPECT_EQ(found[i].images, wanted[i].images) << wanted[i].title();
    EXPECT_TRUE(agree(found[i].channels, wanted[i].channels)) << wanted[i].title();
  }
}

void expect_same_notes(const std::vector<FileNote>& found, const std::vector<FileNote>& wanted) {
  const auto text_of = [](const FileNote& note) { return note.path + ": " + note.reason; };
  EXPECT_TRUE(std::ranges::equal(found, wanted, {}, text_of, text_of));
}

class PairedDataset {
 public:
  void add(const File& image) { images_.add(image); }
  void add(const File& image, const File& mask) {
    images_.add(image);
    masks_.add(mask);
  }
  size_t size() const { return images_.size(); }

  // Grouped by the last digit of the files' numbers. Gives the fewest that a GPU decoded.
  uint64_t expect_as_on_cpu(const Route& route, CountOptions counting) const {
    counting.has_mask = masks_.size() > 0;
    const Result truth = result_by({"", {}, {.device = DeviceChoice::cpu}}, counting, Rows::none);
    uint64_t decoded = size();
    for (const Rows rows : {Rows::none, Rows::packed, Rows::unpacked}) {
      if (rows == Rows::packed && counting.by_class) continue;
      SCOPED_TRACE(static_cast<int>(rows));
      const Result result = result_by(route, counting, rows);
      decoded = std::min(decoded, result.run.decoded_on_gpu);
      expect_same(result, truth);
    }
    return route.uses_device() ? decoded : size();
  }

 private:
  Result result_by(const Route& route, const CountOptions& counting, Rows rows) const {
    Breakdowns breakdowns(counting, {.group_by = "(.)[.]jpg"});
    RowTaker taker;
    taker.rows = rows;
    ScanRequest request{{{images_.path()}}, counting, route.options, {&breakdowns}};
    if (counting.has_mask) request.inputs.choice.mask = masks_.path();
    if (rows != Rows::none) request.sinks.push_back(&taker);
    Result result = scan_on(route.factory, request);
    breakdowns.add_to(result);
    return result;
  }

  static void expect_same(const Result& result, const Result& truth) {
    expect_same_notes(result.failed, truth.failed);
    expect_same_notes(result.warnings, truth.warnings);
    expect_same_groups(result.groups, truth.groups);
    ASSERT_EQ(result.grouped.size(), truth.grouped.size());
    for (size_t i = 0; i < truth.grouped.size(); ++i)
      expect_same_groups(result.grouped[i].groups, truth.grouped[i].groups);
    ASSERT_EQ(result.by_class.size(), truth.by_class.size());
    for (size_t i = 0; i < truth.by_class.size(); ++i) {
      EXPECT_EQ(result.by_class[i].id, truth.by_class[i].id);
      EXPECT_EQ(result.by_class[i].pixels_of_those_images, truth.by_class[i].pixels_of_those_images);
      expect_same_groups(result.by_class[i].groups, truth.by_class[i].groups);
    }
  }

  Dataset images_;
  Dataset masks_;
};

File label_png(uint32_t width, uint32_t height, uint8_t bits, Content content, uint32_t seed = 0) {
  return make_png(
      {.width = width, .height = height, .color_type = 0, .bits = bits, .content = content, .seed = seed});
}

TEST_P(EveryRoute, PoolsByGroup) {
  PairedDataset dataset;
  for (uint32_t seed = 0; seed < 24; ++seed) {
    dataset.add(seed % 3 == 0   ? make_jpeg({.seed = seed})
                : seed % 3 == 1 ? make_png({.seed = seed})
                                : make_tiff({.type = SampleType::u16, .nodata = "0", .seed = seed}));
  }
  EXPECT_EQ(dataset.expect_as_on_cpu(GetParam(), {.ignore = {128}}), dataset.size());
}

// Together they are more than any device has pools for.
TEST_P(EveryRoute, GivesAFinishedFoldersPoolToTheNext) {
  const Route& route = GetParam();
  if (!route.uses_device() || route.options.mode == Mode::serial) return;
  constexpr uint16_t kFolders = 48;
  constexpr uint16_t kImages = 8;
  const PixelFormat format = PixelFormat::bands(12, SampleType::u16);
  const RingSettings settings = RingSettings::of(route.options, 1);
  Ring ring(route.factory({{0}, settings.streams})[0].open(), settings, nullptr);
  std::map<std::string, ImageCounts> found;
  std::map<std::string, ImageCounts> wanted;
  const PoolReader read = [&](const PoolKey& key, const ImageCounts& counts) {
    merge(found[key.subset.value().folder], counts);
  };
  for (uint16_t number = 0; number < kFolders * kImages; ++number) {
    const std::string folder = std::to_string(number / kImages);
    const std::vector<uint16_t> pixel(format.channels, 170 * number);
    merge(wanted[folder], ImageCounts(format.channels, {{{pixel[0], 1}}}));
    std::vector<Ring::Ticket> tickets;
    {
      StagingCounter staging(ring);
      staging.begin({format}, 1, PoolKey{{format}, std::nullopt, Subset{folder}});
      staging.write({reinterpret_cast<const uint8_t*>(pixel.data()), format.pixel_bytes()},
                    format.pixel_bytes());
      ASSERT_EQ(staging.end(), nullptr) << "no pool for folder " << folder;
      tickets = staging.flush();
    }
    ring.pools().make_room({}, read);
    std::ranges::for_each(tickets, Ring::await);
  }
  ring.drain({}, read);
  EXPECT_TRUE(found == wanted);
}

// In several shares, and with more classes than a team has counters for.
TEST_P(EveryRoute, CountsPhotosByClass) {
  PairedDataset dataset;
  dataset.add(make_jpeg({.width = 401, .height = 333, .sampling = {2, 2, 1, 1}}),
              label_png(401, 333, 8, Content::smooth));
  dataset.add(make_jpeg({.is_gray = true, .is_progressive = true}), label_png(64, 48, 8, Content::noise));
  dataset.add(make_png({.color_type = 6}), label_png(64, 48, 8, Content::noise));
  dataset.add(make_png({.color_type = 3, .bits = 4, .colors = 16}),
              make_png({.color_type = 3, .bits = 2, .colors = 4}));
  dataset.add(make_tiff({.tile_width = 16}),
              make_tiff({.channels = 1, .nodata = "7", .content = Content::noise}));
  dataset.add(make_jpeg({}), label_png(64, 48, 1, Content::flat));
  dataset.add(make_jpeg({}), make_png({.content = Content::patches}));
  for (const CountOptions& options :
       {CountOptions{.ignore = {255}, .by_class = true, .mask_ignore = {1}},
        CountOptions{
            .color = ColorMode::rgb, .by_class = true, .relabel = {{0, 1}, {1, 0}, {2, 1}, {200, 2}}},
        CountOptions{.by_class = true, .relabel = {{1, 300}, {3, 0}}},
        CountOptions{.resize = Sides{30}, .crop = Sides{50, 20}, .by_class = true}}) {
    EXPECT_EQ(dataset.expect_as_on_cpu(GetParam(), options), dataset.size());
  }
}

TEST_P(EveryRoute, CountsDeepSamplesByClass) {
  PairedDataset dataset;
  for (const SampleType type : {SampleType::i8, SampleType::u16, SampleType::i16, SampleType::f32}) {
    const uint16_t channels = type == SampleType::f32 ? 1 : 5;
    dataset.add(make_tiff({.channels = channels, .type = type, .nodata = "0", .content = Content::patches}),
                label_png(64, 48, 1, Content::patches));
  }
  dataset.add(make_tiff({.width = 500, .height = 300, .channels = 6}),
              label_png(500, 300, 1, Content::noise));
  dataset.add(make_png({.bits = 16}), label_png(64, 48, 2, Content::smooth));
  for (const CountOptions& options : {CountOptions{}, CountOptions{.by_class = true},
                                      CountOptions{.resize = Sides{40, 30}, .by_class = true}}) {
    EXPECT_EQ(dataset.expect_as_on_cpu(GetParam(), options), dataset.size());
  }
}

TEST_P(EveryRoute, CountsValidSamplesByClass) {
  PairedDataset dataset;
  for (const SampleType type : {SampleType::u8, SampleType::i16, SampleType::f32}) {
    dataset.add(make_tiff({.channels = 1, .type = type, .validity_bands = 1}),
                label_png(64, 48, 2, Content::patches));
  }
  dataset.add(make_tiff({.channels = 4, .photometric = 2, .has_alpha = true, .has_zeros = true}),
              label_png(64, 48, 4, Content::smooth));
  for (CountOptions options : {CountOptions{}, CountOptions{.color = ColorMode::rgb, .by_class = true},
                               CountOptions{.resize = Sides{40, 30}, .by_class = true}}) {
    options.mask_alpha = true;
    EXPECT_EQ(dataset.expect_as_on_cpu(GetParam(), options), dataset.size());
  }
}

TEST_P(EveryRoute, CountsSeveralPagesByClass) {
  PairedDataset dataset;
  const auto add = [&](const TiffRecipe& image) {
    dataset.add(make_tiff(image), make_tiff({.width = image.width,
                                             .height = image.height,
                                             .pages = image.pages,
                                             .channels = 1,
                                             .content = Content::flat}));
  };
  add({.pages = 3});
  add({.pages = 2, .channels = 1, .type = SampleType::f32, .block_height = 48, .validity_bands = 1});
  // In two parts.
  add({.width = 1000,
       .height = 700,
       .pages = 5,
       .channels = 1,
       .type = SampleType::u16,
       .compression = 1,
       .block_height = 200});
  for (const CountOptions& options : {CountOptions{}, CountOptions{.by_class = true}})
    EXPECT_EQ(dataset.expect_as_on_cpu(GetParam(), options), dataset.size());
}

TEST_P(EveryRoute, LeavesDamagedPairsToTheCpu) {
  std::mt19937 random(3);
  PairedDataset dataset;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const File image = seed % 4 < 2 ? make_jpeg({.seed = seed}) : make_tiff({.seed = seed});
    const File mask = seed % 2 == 0 ? label_png(64, 48, 4, Content::noise, seed)
                                    : make_tiff({.channels = 1, .content = Content::patches, .seed = seed});
    dataset.add(seed % 3 == 0 ? damage(image, random) : image, seed % 3 == 1 ? damage(mask, random) : mask);
  }
  dataset.add(make_jpeg({}), label_png(48, 64, 8, Content::patches));
  EXPECT_GE(dataset.expect_as_on_cpu(GetParam(), {.by_class = true}), 20U);
}

}  // namespace
}  // namespace histo::test
