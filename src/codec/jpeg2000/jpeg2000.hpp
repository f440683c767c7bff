#pragma once

#include "codec/format_decoder.hpp"

namespace histo {

// For a codestream inside another format, which says whether its three components are YCbCr.
std::unique_ptr<FormatDecoder> open_jpeg2000_chunk(const ByteSource& source, const DecodeSettings& settings,
                                                   bool is_ycbcr);

}  // namespace histo
