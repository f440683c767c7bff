#include "tests/support/decoders.hpp"

#include <cmath>

#include "codec/codecs.hpp"
#include "codec/gpu_decoder.hpp"
#include "codec/jpeg/jpeg.hpp"
#include "count/cpu_counter.hpp"
#include "device/staging_counter.hpp"
#include "tests/support/fake_device.hpp"

namespace histo::test {
namespace {

struct StreamedSource : MemorySource {
  using MemorySource::MemorySource;
  std::optional<Bytes> in_memory() const override { return std::nullopt; }
};

}  // namespace

std::optional<ImageCounts> counts_by_cpu(const ByteSource& source, const CountOptions& options) {
  const Codecs codecs(options, kLowLimits, nullptr);
  Totals unused;
  CpuCounter counter(options, unused);
  try {
    const Format* format = sniff(source, "").format;
    if (format == nullptr) return std::nullopt;
    Format reference = *format;
    if (format == &kJpegFormat) reference.open = open_jpeg_with_library;
    const auto decoder = codecs.open(reference, source, {});
    ImageCounts counts;
    for (size_t part = 0; part < decoder->parts(); ++part) {
      counter.begin(decoder->info(), decoder->pixels_in(part), {});
      decoder->decode(part, counter);
      merge(counts, counter.end()->counts);
    }
    if (!decoder->warnings().empty()) return std::nullopt;
    leave_out(counts, decoder->info(), options);
    return counts;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

std::optional<ImageCounts> counts_by_stages(Bytes file, const CountOptions& options, const Limits& limits,
                                            bool is_in_memory) {
  const StreamedSource streamed(file);
  return is_in_memory ? counts_by_stages(MemorySource(file), options, limits)
                      : counts_by_stages(streamed, options, limits);
}

std::optional<ImageCounts> counts_by_stages(const ByteSource& source, const CountOptions& options,
                                            const Limits& limits) {
  const Codecs codecs(options, limits, nullptr);
  try {
    const Format* format = sniff(source, "").format;
    if (format == nullptr) return std::nullopt;
    const auto plan = codecs.plan(*format, source, {});
    if (!plan || !plan->warnings.empty()) return std::nullopt;
    auto controls = std::make_shared<FakeControls>();
    controls->result_bytes_in_stream = 64 << 10;
    controls->pool_bytes = sizeof(uint64_t);
    Ring ring(fake_devices(controls)({{0}})[0].open(), {.slot_bytes = RunOptions::kMinBatchBytes}, nullptr);
    StagingCounter staging(ring);
    if (!staging.takes(*plan, {})) return std::nullopt;
    ImageCounts counts;
    for (size_t part = 0; part < plan->parts.size(); ++part) {
      const auto receipt = staging.add_part(*plan, part, {});
      std::ranges::for_each(staging.flush(), Ring::await);
      if (receipt->rejected) return std::nullopt;
      merge(counts, receipt->counts);
    }
    leave_out(counts, plan->info, options);
    return counts;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

CountOptions random_view(std::mt19937& random, uint32_t longest_side) {
  const auto side = [&] {
    return static_cast<uint32_t>(1 + random() % (random() % 8 == 0 ? 2 : longest_side));
  };
  CountOptions options{.color = static_cast<ColorMode>(random() % 3),
                       .filter = static_cast<ResizeFilter>(random() % 4)};
  const auto steps = random() % 5;
  if (steps != 0) options.resize = {side(), random() % 5 == 0 ? 0 : side()};
  if (steps < 3) options.crop = {side(), side()};
  return options;
}

bool agree(const ImageCounts& a, const ImageCounts& b) {
  return std::ranges::equal(a, b, [](ChannelCounts one, const ChannelCounts& other) {
    const Moments& wanted = other.moments;
    const long double size = std::max(std::abs(wanted.min), std::abs(wanted.max));
    if (std::abs(one.moments.mean - wanted.mean) <= 1e-12 * size) one.moments.mean = wanted.mean;
    if (std::abs(one.moments.squared_deviations - wanted.squared_deviations) <=
        1e-12 * wanted.squared_deviations) {
      one.moments.squared_deviations = wanted.squared_deviations;
    }
    return one == other;
  });
}

}  // namespace histo::test
