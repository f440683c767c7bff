#include "codec/jpeg/gpu/plan.hpp"

#include "codec/gather.hpp"
#include "codec/jpeg/gpu/multi_scan/part.hpp"
#include "codec/jpeg/gpu/single_scan/part.hpp"
#include "device/copy_past_cache.hpp"

namespace histo::jpeg {
namespace {

// Bit positions are 32-bit numbers.
constexpr size_t kMaxFileBytes = size_t{128} << 20;
// A camera's metadata, with its thumbnail.
constexpr size_t kUsualHeaderBytes = size_t{96} << 10;

struct Plan : GpuPlan {
  explicit Plan(const ByteSource& source) : file(source) {}

  const ByteSource& file;
  ViewPlan view;
  std::vector<uint8_t> scans;  // stands in for a file that has several

  void gather(size_t /*part*/, uint8_t* payload) const override {
    if (scans.empty()) {
      gather_from(file, std::array{Stretch{0, {payload, file.size()}}});
    } else {
      copy_past_cache(scans, payload);
    }
    view.gather(payload);
  }
};

bool has_one_scan(const HeaderReader& headers) {
  return !headers.is_progressive() && headers.scan().member_count == headers.frame().component_count;
}

// At the first scan. Of a file that has no other, `buffer` mostly gets only the start.
std::optional<HeaderReader> read_headers(const ByteSource& source, std::vector<uint8_t>& buffer) {
  const auto read_first = [&](uint64_t bytes) {
    const size_t known = buffer.size();
    buffer.resize(std::min(bytes, source.size()));
    source.read_at(known, std::span(buffer).subspan(known));
    return Bytes(buffer);
  };
  const std::optional<Bytes> file = source.in_memory();
  if (!file) {
    HeaderReader start(read_first(kUsualHeaderBytes));
    if (start.read_to_first_scan() && has_one_scan(start)) return start;
  }
  HeaderReader headers(file ? *file : read_first(source.size()));
  return headers.read_to_first_scan() ? std::optional(headers) : std::nullopt;
}

PixelFormat counted_format(const Frame& frame, ColorMode color) {
  const bool is_gray = color == ColorMode::gray || (keeps_colors(color) && frame.component_count == 1);
  return PixelFormat::of(is_gray ? ColorModel::gray : ColorModel::rgb, SampleType::u8);
}

std::unique_ptr<GpuPlan> make_plan(const ByteSource& source, const DecodeSettings& settings,
                                   const CountOptions& options) {
  if (source.size() > kMaxFileBytes || options.counts_labels()) return nullptr;
  std::vector<uint8_t> buffer;
  std::optional<HeaderReader> headers = read_headers(source, buffer);
  if (!headers) return nullptr;
  const Frame& frame = headers->frame();
  auto plan = std::make_unique<Plan>(source);
  plan->info = {counted_format(frame, options.color), frame.width, frame.height};

  const bool is_single = has_one_scan(*headers);
  const uint64_t coefficient_bytes = is_single ? 0 : uint64_t{frame.blocks()} * kBlockSize * sizeof(int16_t);
  if (!is_well_within(settings.limits, plan->info, source.size() + coefficient_bytes)) return nullptr;
  if (!plan->view.prepare(options, settings.limits, StoredPixels::plain(plan->info.format), plan->info))
    return nullptr;
  const uint32_t channels = plan->info.format.channels;
  std::optional<GpuPart> part = is_single ? single_scan_part(*headers, source.size(), channels, plan->view)
                                          : multi_scan_part(*headers, channels, plan->view, plan->scans);
  if (!part) return nullptr;
  plan->parts.push_back(std::move(*part));
  return plan;
}

}  // namespace

const GpuDecoder kGpuDecoder{make_plan, kCachedFileBytes};

}  // namespace histo::jpeg
