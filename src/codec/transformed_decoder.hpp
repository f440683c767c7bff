#pragma once

#include "codec/format.hpp"
#include "core/count_options.hpp"
#include "io/sidecars.hpp"

namespace histo {

// A format's decoder with the transforms that the options and the image's marks call for. `source` and
// `options` must outlive it.
std::unique_ptr<Decoder> open_transformed(const Format& format, const ByteSource& source,
                                          const Sidecars& sidecars, const CountOptions& options,
                                          const DecodeSettings& settings);

}  // namespace histo
