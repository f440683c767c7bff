#pragma once

#include <memory>

#include "codec/format.hpp"
#include "core/count_options.hpp"
#include "device/gpu_plan.hpp"

namespace histo {

// The host's half of a format's GPU decoder. gpu_stages.hpp lists the other halves.
class GpuDecoder {
 public:
  // From the header. Nothing, or a FileError, leaves the file to the CPU, whose decoder then words any
  // refusal. So does a stage that rejects it later.
  std::unique_ptr<GpuPlan> (*plan)(const ByteSource& source, const DecodeSettings& settings,
                                   const CountOptions& options);
  // A file up to this size is brought into memory for it.
  uint64_t whole_file_bytes;
};

// Whether the CPU's decoder would surely not refuse such an image as past a limit.
inline bool is_well_within(const Limits& limits, const ImageInfo& image, uint32_t bands, double memory) {
  return uint64_t{image.width} * image.height <= limits.pixels && bands <= limits.bands &&
         2 * memory <= static_cast<double>(limits.image_memory);
}

}  // namespace histo
