#include "codec/codecs.hpp"

#include "codec/color_conversion.hpp"
#include "codec/memory_budget.hpp"

namespace histo {

Codecs::Codecs(CountOptions options, const Limits& limits, const std::atomic<bool>* cancel)
    : options_(std::move(options)),
      budget_(std::make_unique<MemoryBudget>(limits.image_memory)),
      settings_{.keep_indices = options_.color == ColorMode::index,
                .keep_nodata = options_.keep_nodata,
                .limits = limits,
                .budget = budget_.get(),
                .cancel = cancel} {}

Codecs::~Codecs() = default;

std::unique_ptr<Decoder> Codecs::open(const Format& format, const ByteSource& source,
                                      const Sidecars& /*sidecars*/) const {
  return convert_color(format.open(source, settings_), options_.color);
}

}  // namespace histo
