#pragma once

#include "codec/format.hpp"
#include "codec/jpeg2000/codestream.hpp"

namespace histo {

// OpenJPEG takes packets that are missing for empty ones and passes over any that are left, so it decodes
// noise from a header whose size has changed. This reads the headers of a tile's packets, and throws
// FileError unless they account for its bytes. It passes a tile with rare coding options unchecked.
void check_packets(const ByteSource& source, const Jpeg2000Header& header,
                   const Jpeg2000Codestream& codestream, uint32_t tile, const DecodeSettings& settings);

}  // namespace histo
