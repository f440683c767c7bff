#pragma once

#include <atomic>
#include <memory>

#include "codec/formats.hpp"
#include "codec/item_decoder.hpp"
#include "core/count_options.hpp"
#include "device/gpu_plan.hpp"
#include "io/companions.hpp"

namespace histo {

// Opens the images of one run, which share its limits. Thread-safe.
class Codecs {
 public:
  // Once `cancel` is true, opening and decoding throw Cancelled. It may be null. Without the run's
  // budget, these have one of their own.
  Codecs(CountOptions options, const Limits& limits, const std::atomic<bool>* cancel,
         std::shared_ptr<MemoryBudget> budget = nullptr);
  ~Codecs();

  const DecodeSettings& settings() const { return settings_; }

  // `source` and this must outlive the decoder. Its methods may wait for memory that other images hold, and
  // hold none once they return.
  std::unique_ptr<ItemDecoder> open(const Format& format, const ByteSource& source,
                                    const Companions& companions) const;

  // Null leaves the image to the CPU. `source` must outlive the plan.
  std::unique_ptr<GpuPlan> plan(const Format& format, const ByteSource& source,
                                const Companions& companions) const;

 private:
  CountOptions options_;
  std::shared_ptr<MemoryBudget> budget_;
  std::unique_ptr<HelperPool> helpers_;
  DecodeSettings settings_;
};

}  // namespace histo
