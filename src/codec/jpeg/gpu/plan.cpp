#include "codec/jpeg/gpu/plan.hpp"

#include "codec/jpeg/gpu/multi_scan/part.hpp"
#include "codec/jpeg/gpu/single_scan/part.hpp"
#include "device/copy_past_cache.hpp"

namespace histo::jpeg {
namespace {

// Bit positions are 32-bit numbers.
constexpr size_t kMaxFileBytes = size_t{1} << 28;

struct Plan : GpuPlan {
  Bytes file;
  std::vector<uint8_t> scans;  // stands in for a file that has several

  void gather(size_t /*part*/, uint8_t* payload) const override {
    copy_past_cache(scans.empty() ? file : scans, payload);
  }
};

PixelFormat counted_format(const Frame& frame, ColorMode color) {
  const bool is_gray = color == ColorMode::gray || (color == ColorMode::native && frame.component_count == 1);
  return PixelFormat::of(is_gray ? ColorModel::gray : ColorModel::rgb, SampleType::u8);
}

std::unique_ptr<GpuPlan> make_plan(const ByteSource& source, const DecodeSettings& settings,
                                   const CountOptions& options) {
  const std::optional<Bytes> file = source.in_memory();
  if (!file || file->size() > kMaxFileBytes || options.color == ColorMode::index) return nullptr;
  HeaderReader headers(*file);
  if (!headers.read_to_first_scan()) return nullptr;
  const Frame& frame = headers.frame();
  auto plan = std::make_unique<Plan>();
  plan->file = *file;
  plan->info = {counted_format(frame, options.color), frame.width, frame.height};

  const bool has_one_scan = !headers.is_progressive() && headers.scan().member_count == frame.component_count;
  const uint64_t coefficient_bytes =
      has_one_scan ? 0 : uint64_t{frame.blocks()} * kBlockSize * sizeof(int16_t);
  if (!is_well_within(settings.limits, plan->info, file->size() + coefficient_bytes)) return nullptr;
  const uint32_t channels = plan->info.format.channels;
  std::optional<GpuPart> part =
      has_one_scan ? single_scan_part(headers, channels) : multi_scan_part(headers, channels, plan->scans);
  if (!part) return nullptr;
  plan->parts.push_back(std::move(*part));
  return plan;
}

}  // namespace

const GpuDecoder kGpuDecoder{make_plan, uint64_t{128} << 20};

}  // namespace histo::jpeg
