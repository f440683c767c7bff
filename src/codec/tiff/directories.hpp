#pragma once

// A TIFF's directories as they are stored, for the little that libtiff hides or refuses.

#include <memory>

#include "io/byte_source.hpp"

namespace histo {

// Whether the directory states 0 as the size of its one strip. libtiff puts a guess in its place.
bool states_empty_strip(const ByteSource& source, uint64_t directory);

// A view of the file whose directories all have a table of sizes, so that libtiff opens them. The tables that
// are added mean nothing. Throws FileError.
std::unique_ptr<const ByteSource> with_size_tables(const ByteSource& source);

}  // namespace histo
