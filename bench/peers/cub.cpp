#include <fmt/format.h>

#include <cmath>

#include "bench/gpu/counting.hpp"
#include "bench/harness/present.hpp"
#include "bench/harness/user_images.hpp"
#include "bench/peers/cub_histogram.hpp"
#include "bench/peers/peers.hpp"

namespace histo::bench::peers {
namespace {

// Far larger than any GPU's cache, and within CUB's 32-bit offsets.
constexpr size_t kInputBytes = 1536 * kMiB;

// CUB is at its best with one call for all the pixels, so it makes one histogram where histo makes one an
// image.
Trial cub_trial(const ResidentDataset& resident, int bins) {
  const Shape shape = resident.shape();
  const CubWork work{.pixels = resident.pixels(),
                     .pixel_count = static_cast<int>(shape.pixels * shape.images),
                     .channels = static_cast<int>(shape.format.channels),
                     .sample_bytes = static_cast<int>(shape.format.sample_bytes()),
                     .bins = bins};
  size_t scratch_bytes = 0;
  cub_histogram(nullptr, scratch_bytes, work, nullptr);
  const auto scratch = std::make_shared<DeviceBuffer<uint8_t>>(scratch_bytes + 1);
  return resident.counting_trial(Tables::one_for_all,
                                 [=](const uint8_t*, uint32_t* counts, cudaStream_t stream) {
                                   CubWork into_counts = work;
                                   into_counts.counts = counts;
                                   size_t bytes = scratch->bytes();
                                   cub_histogram(scratch->get(), bytes, into_counts, stream);
                                 });
}

// Returns histo's speed-up over the quickest of CUB's settings.
double compare(const Context& context, Section& section, Dataset dataset, Content content,
               std::initializer_list<int> bin_counts) {
  const ResidentDataset resident(std::move(dataset));
  const Shape shape = resident.shape();
  const auto add = [&](std::string_view who, int bins, const std::function<Trial()>& make_trial) -> Case& {
    const std::string name = fmt::format("{}, {}, {}", who, shape.format.name(), name_of(content));
    return section.add(name, {{"bins", bins}}, [&](Case& each) {
      context.time(each, make_trial());
      each.set("bytes", shape.bytes());
      each.set_bandwidth(shape.bytes());
    });
  };
  double cub_seconds = INFINITY;
  for (const int bins : bin_counts) {
    cub_seconds =
        std::min(cub_seconds, add("CUB", bins, [&] { return cub_trial(resident, bins); })["seconds"]);
  }
  Case& own = add("histo", shape.format.bins(), [&] { return resident.histo_trial(Tables::one_an_image); });
  own.set("speedup_over_cub", cub_seconds / own["seconds"]);
  return own["speedup_over_cub"];
}

}  // namespace

void cub_shallow(const Context& context, Section& section) {
  const std::vector<uint8_t> photos = decode_rgb_pixels(context.options.images);
  const auto least_speedup = [&](PixelFormat format) {
    const Shape shape = Shape::filling(context.fit(kInputBytes), format, 512 * 512);
    double least = INFINITY;
    for (const Content content : {Content::photo, Content::random, Content::constant}) {
      least = std::min(least, compare(context, section, {shape, content, photos}, content, {256}));
    }
    return least;
  };
  const double gray = least_speedup(kGray8);
  const double rgb = least_speedup(kRgb8);
  section.finding = fmt::format(
      "Whatever the data, histo is at least {:.2f} times as fast as CUB on gray, and {:.2f} times on RGB.",
      gray, rgb);
  add_bars(section, section.title, "gb_per_second", section.select(""));
}

void cub_deep(const Context& context, Section& section) {
  const size_t bytes = context.fit(kGiB);
  const Shape shape = Shape::filling(bytes, kGray16, std::min<size_t>(2048 * 2048, bytes / 2));
  // CUB may be told that the data has 12 bits; histo is not.
  const double narrow =
      compare(context, section, {shape, Content::random12}, Content::random12, {4096, 65536});
  const double full = compare(context, section, {shape, Content::random}, Content::random, {65536});
  section.finding =
      fmt::format("histo is {:.2f} times as fast as CUB on 12-bit data, and {:.2f} times on full-range data.",
                  narrow, full);
  add_bars(section, section.title, "gb_per_second", section.select(""));
}

}  // namespace histo::bench::peers
