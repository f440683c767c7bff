#pragma once

#include "codec/item_decoder.hpp"
#include "device/gpu_plan.hpp"

namespace histo {

// The plan that leaves an image's invalid samples out, from one that knows only the file's own nodata value.
// `decoder` is the same image's, and judges what is invalid. Validity masks are decoded here, and go up as
// bits. Nothing, or a FileError, leaves the image to the CPU.
std::unique_ptr<GpuPlan> plan_marks(std::unique_ptr<GpuPlan> plain, const ItemDecoder& decoder,
                                    const Format& format, const ByteSource& source);

}  // namespace histo
