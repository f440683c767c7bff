#include "tests/support/jpeg_routes.hpp"

#include <algorithm>

#include "codec/codecs.hpp"
#include "codec/jpeg/gpu/parser.hpp"
#include "codec/jpeg/jpeg.hpp"
#include "core/error.hpp"
#include "count/cpu_counter.hpp"
#include "tests/support/host_team.hpp"

namespace histo::test {

std::optional<ImageCounts> counts_by_libjpeg(Bytes file, ColorMode color) {
  const CountOptions options{color};
  const Codecs codecs(options, {}, nullptr);
  const MemorySource source(file);
  Totals unused;
  CpuCounter counter(options, unused);
  try {
    const auto decoder = codecs.open(kJpegFormat, source, {});
    counter.begin(decoder->info(), decoder->pixels_in(0), false);
    decoder->decode(0, counter);
    if (!decoder->warnings().empty()) return std::nullopt;
    return counter.end()->counts;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

std::optional<ImageCounts> counts_by_stages(Bytes file, ColorMode color) {
  const std::optional<jpeg::Frame> frame = jpeg::parse_frame(file);
  if (!frame) return std::nullopt;
  const PixelFormat format = jpeg::counted_format(*frame, color);
  jpeg::Job job{.file_bytes = static_cast<uint32_t>(file.size()),
                .table = sizeof(uint32_t),
                .channels = format.channels,
                .frame = *frame};
  jpeg::Plan plan;
  plan.place(job);

  // Each no larger than promised, and full of what would mislead.
  std::vector<uint8_t> payload(round_up<size_t>(file.size(), jpeg::kPieceBytes), 0xD9);
  std::ranges::copy(file, payload.begin());
  std::vector<uint8_t> scratch(plan.scratch_bytes, static_cast<uint8_t>(file.size()));
  std::vector<uint32_t> results(1 + format.channels * format.bins());
  count_jpegs_on_host(&job, plan,
                      {payload.data(), reinterpret_cast<uint8_t*>(results.data()), nullptr, scratch.data()});
  if (results[0] != 0) return std::nullopt;
  return from_dense(format, std::span(results).subspan(1));
}

}  // namespace histo::test
