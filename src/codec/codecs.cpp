#include "codec/codecs.hpp"

#include "codec/memory_budget.hpp"
#include "codec/transformed_decoder.hpp"
#include "core/error.hpp"
#include "io/helper_process.hpp"

namespace histo {

void DecodeSettings::stop_if_cancelled() const {
  if (cancel != nullptr && *cancel) throw Cancelled();
}

Codecs::Codecs(CountOptions options, const Limits& limits, const std::atomic<bool>* cancel,
               bool are_masks_of_stacks)
    : options_(std::move(options)),
      budget_(std::make_unique<MemoryBudget>(limits.image_memory)),
      helpers_(std::make_unique<HelperPool>(cancel)),
      settings_{.keep_indices = options_.color == ColorMode::index,
                .keep_nodata = options_.keep_nodata,
                .mask_alpha = options_.mask_alpha,
                .keeps_channels_apart = options_.color == ColorMode::channels || are_masks_of_stacks,
                .limits = limits,
                .budget = budget_.get(),
                .cancel = cancel,
                .helpers = helpers_.get()} {}

Codecs::~Codecs() = default;

std::unique_ptr<Decoder> Codecs::open(const Format& format, const ByteSource& source,
                                      const Sidecars& sidecars) const {
  try {
    return open_transformed(format, source, sidecars, options_, settings_);
  } catch (const FileError&) {
    settings_.stop_if_cancelled();
    throw;
  }
}

}  // namespace histo
