#include <fmt/format.h>

#include "bench/experiments/experiments.hpp"
#include "bench/gpu/counting.hpp"
#include "bench/gpu/kernels.hpp"
#include "bench/gpu/seam.hpp"
#include "bench/harness/present.hpp"
#include "bench/harness/user_images.hpp"

namespace histo::bench::kernel {
namespace {

// Far larger than any GPU's cache.
constexpr size_t kInputBytes = 2 * kGiB;
// About a typical training photo.
constexpr size_t kImagePixels = 512 * 512;
constexpr std::array kContents{Content::photo, Content::random, Content::constant};

Dataset make_dataset(const Context& context, size_t bytes, PixelFormat format, Content content) {
  static const std::vector<uint8_t> photos = decode_rgb_pixels(context.options.images);
  return {Shape::filling(context.fit(bytes), format, kImagePixels), content, photos};
}

const Case& add_reading(const Context& context, Section& section) {
  const ResidentDataset resident(make_dataset(context, kInputBytes, kGray8, Content::random));
  return section.add("reading only", {}, [&](Case& each) {
    context.time(each, resident.reading_trial());
    each.set("bytes", resident.shape().bytes());
    each.set_bandwidth(resident.shape().bytes());
  });
}

void time_histo(const Context& context, Case& each, const ResidentDataset& resident, const Case& reading,
                unsigned block_threads) {
  context.time(each, resident.histo_trial(Tables::one_an_image, block_threads));
  each.set("bytes", resident.shape().bytes());
  each.set_bandwidth(resident.shape().bytes());
  each.set("share_of_reading", each["gb_per_second"] / reading["gb_per_second"]);
}

double least(const std::vector<const Case*>& cases, std::string_view key) {
  double value = INFINITY;
  for (const Case* each : cases) value = std::min(value, (*each)[key]);
  return value;
}

}  // namespace

void data(const Context& context, Section& section) {
  const Case& reading = add_reading(context, section);
  for (const ColorModel model : {ColorModel::gray, ColorModel::graya, ColorModel::rgb, ColorModel::rgba}) {
    const PixelFormat format = PixelFormat::of(model, SampleType::u8);
    for (const Content content : kContents) {
      const ResidentDataset resident(make_dataset(context, kInputBytes, format, content));
      section.add(name_of(content), {{"channels", format.channels}}, [&](Case& each) {
        time_histo(context, each, resident, reading, cuda::kDefaultBlockThreads);
      });
    }
  }
  const auto least_share = [&](int channels) {
    return share_text(least(section.select("", {{"channels", channels}}), "share_of_reading"));
  };
  section.finding = fmt::format(
      "Of a read bandwidth of {} GB/s, the kernel reaches at least {} on gray and {} on RGB, whatever the "
      "data.",
      number_text(reading["gb_per_second"]), least_share(1), least_share(3));
  add_bars(section, section.title, "gb_per_second", section.select(""));
}

void threads(const Context& context, Section& section) {
  const Case& reading = add_reading(context, section);
  for (const PixelFormat format : {kGray8, kRgb8}) {
    const ResidentDataset resident(make_dataset(context, kInputBytes, format, Content::photo));
    for (const unsigned block_threads : {32, 64, 128, 256, 512, 768, 1024}) {
      section.add(format.name(), {{"block_threads", block_threads}},
                  [&](Case& each) { time_histo(context, each, resident, reading, block_threads); });
    }
  }
  section.finding = fmt::format(
      "On photos, gray is fastest with {} threads a block and RGB with {}; on images of this size histo uses "
      "{}.",
      section.best("gray8")["block_threads"], section.best("rgb8")["block_threads"],
      cuda::kDefaultBlockThreads);
  add_lines(section, {.title = section.title, .x = "block_threads", .y = "gb_per_second"});
}

void atomics(const Context& context, Section& section) {
  const auto name = [](std::string_view method, Content content) {
    return fmt::format("{}, {}", method, name_of(content));
  };
  for (const Content content : kContents) {
    // Global atomics are too slow for gigabytes.
    const ResidentDataset resident(make_dataset(context, 512 * kMiB, kGray8, content));
    const Shape shape = resident.shape();
    const auto plain_trial = [&](Atomics kind) {
      return resident.counting_trial(
          Tables::one_an_image, [=](const uint8_t* pixels, uint32_t* counts, cudaStream_t stream) {
            count_plainly(kind, pixels, shape.image_bytes(), shape.images, counts, stream);
          });
    };
    const auto add = [&](std::string_view method, const Trial& trial) {
      Case& added = section.add(name(method, content), {{"bytes", shape.bytes()}}, [&](Case& each) {
        context.time(each, trial);
        each.set_bandwidth(shape.bytes());
      });
      added.set("speedup", section.best(name("global", content))["seconds"] / added["seconds"]);
    };
    add("global", plain_trial(Atomics::global));
    add("one shared table", plain_trial(Atomics::shared));
    add("histo", resident.histo_trial(Tables::one_an_image));
  }
  section.finding = fmt::format(
      "On photos, one shared table a block is {:.1f} times as fast as global atomics, and histo's kernel "
      "{:.1f} times.",
      section.best(name("one shared table", Content::photo))["speedup"],
      section.best(name("histo", Content::photo))["speedup"]);
  add_bars(section, section.title, "gb_per_second", section.select(""));
}

void deep(const Context& context, Section& section) {
  const Dataset sent(Shape::filling(context.fit(256 * kMiB), kGray8, kImagePixels), Content::random);
  const Case& link = section.add("pinned cudaMemcpy", {{"bytes", sent.shape().bytes()}}, [&](Case& each) {
    const HostBytes pinned = pinned_bytes(sent.shape().bytes());
    sent.write_to(pinned.get());
    context.time(each, plain_upload_trial({pinned.get(), sent.shape().bytes()}));
    each.set_bandwidth(sent.shape().bytes());
  });
  for (const Content content : {Content::random12, Content::random, Content::constant}) {
    // A microscope camera's frame.
    const size_t pixels = std::min<size_t>(2048 * 2048, context.fit(kGiB) / 2);
    const ResidentDataset resident({Shape::filling(context.fit(kGiB), kGray16, pixels), content});
    section.add(name_of(content), {{"bytes", resident.shape().bytes()}}, [&](Case& each) {
      context.time(each, resident.histo_trial(Tables::one_an_image));
      each.set_bandwidth(resident.shape().bytes());
      each.set("speedup_over_copy", each["gb_per_second"] / link["gb_per_second"]);
    });
  }
  section.finding = fmt::format(
      "The bus brings {:.1f} GB/s; the kernel counts 12-bit data {:.1f} times as fast, and full-range data "
      "{:.1f} times.",
      link["gb_per_second"], section.best(name_of(Content::random12))["speedup_over_copy"],
      section.best(name_of(Content::random))["speedup_over_copy"]);
  add_bars(section, section.title, "gb_per_second", section.select(""));
}

}  // namespace histo::bench::kernel
