#pragma once

#include "codec/format.hpp"

namespace histo {

extern const Format kTiffFormat;

std::unique_ptr<FormatDecoder> open_tiff(const ByteSource& source, const DecodeSettings& settings);

}  // namespace histo
