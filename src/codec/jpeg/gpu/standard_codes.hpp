#pragma once

#include "core/bytes.hpp"

namespace histo::jpeg {

// The Huffman tables of ITU-T T.81 annex K, as the body of a DHT segment. Video frames leave them out.
Bytes standard_huffman_segment();

}  // namespace histo::jpeg
