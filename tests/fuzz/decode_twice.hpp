#pragma once

#include <string_view>

#include "core/bytes.hpp"

namespace histo::test {

// Decodes a file that has the signature of the format of `extension`, and ignores any other. It is decoded
// from memory and through reads, into rooms of different sizes and contents. Aborts unless both give the same
// pixels, and as many as the header promised, or both fail.
void decode_twice(Bytes file, std::string_view extension);

}  // namespace histo::test
