#pragma once

#include "codec/rows/gpu/view/job.hpp"
#include "codec/rows/stored_pixels.hpp"
#include "core/run_options.hpp"
#include "count/view/view.hpp"
#include "device/gpu_plan.hpp"

namespace histo {

// The host's half of the view stages, as a member of a decoder's plan.
class ViewPlan {
 public:
  // Gives `image` its counted size. False if the image is left to the CPU. Throws FileError.
  bool prepare(const CountOptions& options, const Limits& limits, const StoredPixels& stored,
               ImageInfo& image);
  bool is_on() const { return view_.has_value(); }

  // After the decoder's own payload and scratch memory are placed.
  void add_to(ViewJob& job, GpuPart& part, TeamCounts& teams);
  void gather(uint8_t* payload) const;

 private:
  std::optional<View> view_;
  ViewJob job_{};
};

}  // namespace histo
