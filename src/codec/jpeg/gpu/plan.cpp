#include "codec/gather.hpp"
#include "codec/gpu_decoder.hpp"
#include "codec/jpeg/gpu/parts.hpp"
#include "codec/jpeg/jpeg.hpp"

namespace histo::jpeg {
namespace {

// Bit positions are 32-bit numbers.
constexpr size_t kMaxFileBytes = size_t{128} << 20;
// A camera's metadata, with its thumbnail.
constexpr size_t kUsualHeaderBytes = size_t{96} << 10;

struct Plan : RowsPlan {
  Plan(const ByteSource& source, const ImageInfo& image, const CountOptions& options, const Limits& limits)
      : RowsPlan(image, options, limits), file(source) {}

  const ByteSource& file;
  std::vector<uint8_t> scans;  // stands in for a file that has several

  void gather_file(size_t /*part*/, uint8_t* payload) const override {
    if (scans.empty()) {
      gather_from(file, std::array{Stretch{0, {payload, file.size()}}});
    } else {
      copy_past_cache(scans, payload);
    }
  }
};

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
    if (start.read_to_first_scan() && start.has_one_scan()) return start;
  }
  HeaderReader headers(file ? *file : read_first(source.size()));
  return headers.read_to_first_scan() ? std::optional(headers) : std::nullopt;
}

std::unique_ptr<GpuPlan> make_plan(const ByteSource& source, const DecodeSettings& settings,
                                   const CountOptions& options) {
  if (source.size() > kMaxFileBytes || options.counts_labels()) return nullptr;
  std::vector<uint8_t> buffer;
  std::optional<HeaderReader> headers = read_headers(source, buffer);
  if (!headers) return nullptr;
  const Frame& frame = headers->frame();
  const ImageInfo image{
      PixelFormat::of(frame.component_count == 1 ? ColorModel::gray : ColorModel::rgb, SampleType::u8),
      frame.width, frame.height};
  const bool is_single = headers->has_one_scan();
  const uint64_t coefficient_bytes = is_single ? 0 : uint64_t{frame.blocks()} * kBlockSize * sizeof(int16_t);
  if (!is_well_within(settings.limits, image, source.size() + coefficient_bytes)) return nullptr;

  auto plan = std::make_unique<Plan>(source, image, options, settings.limits);
  if (!plan->begin_page(StoredPixels::plain(image.format), {frame.width, frame.height})) return nullptr;
  plan->starts_with_file = is_single;
  const bool is_taken = is_single ? add_single_scan(*headers, source.size(), *plan)
                                  : add_multi_scan(*headers, plan->scans, *plan);
  return is_taken ? std::move(plan) : nullptr;
}

}  // namespace

GpuPart& begin_part(Frame& frame, uint32_t blocks_in_group, TeamCounts& teams, RowsPlan& plan) {
  GpuPart& part = plan.parts.emplace_back();
  for (Component& component : std::span(frame.components).first(frame.component_count)) {
    // Whole MCUs across, since a run of pixels may reach into the padding.
    component.pitch = frame.mcus_across * component.mcu_columns * kBlockSide;
    component.plane.allot(uint64_t{component.pitch} * component.blocks_down * kBlockSide, part.scratch_bytes);
    teams[kBlockGroups] += divide_up(component.blocks(), blocks_in_group);
  }
  return part;
}

}  // namespace histo::jpeg

const histo::GpuDecoder histo::kJpegGpuDecoder{jpeg::make_plan, kCachedFileBytes};
