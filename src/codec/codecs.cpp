#include "codec/codecs.hpp"

#include "codec/gpu_decoder.hpp"
#include "codec/mask/gpu_marks.hpp"
#include "core/error.hpp"
#include "core/memory_budget.hpp"
#include "io/helper_process.hpp"

namespace histo {
namespace {

// Gray and labels are one channel by their nature.
Stacks stacks_for(ColorMode color) {
  if (color == ColorMode::channels) return Stacks::all;
  return color == ColorMode::native || color == ColorMode::rgb ? Stacks::of_several_channels : Stacks::none;
}

}  // namespace

void DecodeSettings::stop_if_cancelled() const {
  if (cancel != nullptr && *cancel) throw Cancelled();
}

Codecs::Codecs(CountOptions options, const Limits& limits, const std::atomic<bool>* cancel,
               std::shared_ptr<MemoryBudget> budget)
    : options_(std::move(options)),
      budget_(budget ? std::move(budget) : std::make_shared<MemoryBudget>(limits.image_memory)),
      helpers_(std::make_unique<HelperPool>(cancel)),
      settings_{.keep_indices = options_.color == ColorMode::index,
                .reads_geometry = options_.has_mask,
                .keep_nodata = options_.keep_nodata,
                .mask_alpha = options_.mask_alpha,
                .stacks = stacks_for(options_.color),
                .limits = limits,
                .budget = budget_.get(),
                .cancel = cancel,
                .helpers = helpers_.get()} {}

Codecs::~Codecs() = default;

std::unique_ptr<ItemDecoder> Codecs::open(const Format& format, const ByteSource& source,
                                          const Companions& companions) const {
  try {
    return std::make_unique<ItemDecoder>(format, source, companions, options_, settings_);
  } catch (const FileError&) {
    settings_.stop_if_cancelled();
    throw;
  }
}

std::unique_ptr<GpuPlan> Codecs::plan(const Format& format, const ByteSource& source,
                                      const Companions& companions) const try {
  std::unique_ptr<GpuPlan> plain =
      format.gpu != nullptr ? format.gpu->plan(source, settings_, options_) : nullptr;
  if (!plain || gets_scaled(plain->info, options_)) return nullptr;
  if (!plain->ignores_marks && !companions.metadata && !companions.mask) return plain;
  return plan_marks(std::move(plain), *open(format, source, companions), format, source);
} catch (const FileError&) {
  return nullptr;
}

}  // namespace histo
