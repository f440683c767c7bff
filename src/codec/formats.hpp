#pragma once

#include <memory>

#include "codec/format_decoder.hpp"

namespace histo {

// Each reads a header and throws FileError if it is bad or past the limits.
std::unique_ptr<Decoder> open_jpeg(const ByteSource& source, const DecodeSettings& settings);
std::unique_ptr<Decoder> open_png(const ByteSource& source, const DecodeSettings& settings);
std::unique_ptr<Decoder> open_tiff(const ByteSource& source, const DecodeSettings& settings);
std::unique_ptr<Decoder> open_gif(const ByteSource& source, const DecodeSettings& settings);
std::unique_ptr<Decoder> open_bmp(const ByteSource& source, const DecodeSettings& settings);
std::unique_ptr<Decoder> open_pnm(const ByteSource& source, const DecodeSettings& settings);
std::unique_ptr<Decoder> open_webp(const ByteSource& source, const DecodeSettings& settings);
std::unique_ptr<Decoder> open_jpeg2000(const ByteSource& source, const DecodeSettings& settings);

}  // namespace histo
