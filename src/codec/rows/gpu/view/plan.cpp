#include "codec/rows/gpu/view/plan.hpp"

#include <cstring>

namespace histo {

bool ViewPlan::prepare(const CountOptions& options, const Limits& limits, const StoredPixels& stored,
                       ImageInfo& image) {
  // A thread goes through a pixel's taps alone, and pixels are numbered in 32 bits.
  constexpr uint32_t kMostTaps = 4096;
  constexpr uint64_t kMostPixels = uint64_t{1} << 28;
  if (!options.has_view()) return true;
  const Size source{image.width, image.height};
  const Size size = View::size_for(options, source);
  const double memory = View::memory_for(options, source, image.format);
  if (image.format.type != SampleType::u8 || memory > 0.25 * static_cast<double>(limits.image_memory) ||
      memory > kMostPixels || uint64_t{size.width} * size.height > std::min(kMostPixels, limits.pixels)) {
    return false;
  }
  const View& view = view_.emplace(options, source, stored.view_style(options.color));
  image.width = size.width;
  image.height = size.height;
  job_.channels = image.format.channels;
  job_.has_alpha = view.blends && image.format.has_alpha() ? 1 : 0;
  const std::vector<uint8_t> padding = stored.padding(options.color, image.format);
  for (size_t c = 0; c < padding.size(); ++c) job_.padding |= uint32_t{padding[c]} << (8 * c);
  job_.padded_pixels = view.padded_pixels();
  return std::max(view.across->stride, view.down->stride) <= kMostTaps;
}

void ViewPlan::add_to(ViewJob& job, GpuPart& part, TeamCounts& teams) {
  if (!view_) return;
  const auto place = [&part](const Taps& taps) {
    const auto table = static_cast<uint32_t>(round_up<uint64_t>(part.payload_bytes, kPayloadAlignment));
    part.payload_bytes = table + std::span(taps.table).size_bytes();
    return ViewJob::Axis{table, taps.stride, taps.count, taps.begin, taps.length()};
  };
  job_.across = place(*view_->across);
  job_.down = place(*view_->down);
  job_.source.allot(uint64_t{job_.across.length} * job_.down.length, part.scratch_bytes);
  job_.between.allot(uint64_t{job_.across.count} * job_.down.length, part.scratch_bytes);
  part.pixels = uint64_t{view_->size.width} * view_->size.height;
  teams[kPixelsAcross] = divide_up(job_.across.count * job_.down.length, kViewPixelsInTeam);
  teams[kPixelsDown] = divide_up(job_.across.count * job_.down.count, kViewPixelsInTeam);
  job = job_;
}

void ViewPlan::gather(uint8_t* payload) const {
  if (!view_) return;
  for (const auto& [taps, axis] :
       {std::pair(view_->across.get(), job_.across), std::pair(view_->down.get(), job_.down)}) {
    std::memcpy(payload + axis.table, taps->table.data(), std::span(taps->table).size_bytes());
  }
}

}  // namespace histo
