#pragma once

#include "io/byte_source.hpp"

namespace histo {

// A file up to this size stays in a core's cache between its read and its copy to a slot.
constexpr uint64_t kCachedFileBytes = uint64_t{512} << 10;

// A memcpy for bytes that only a device will read. It neither fetches the destination nor keeps it in the
// cache. Unless the slots are cached too, a read into a cached buffer and then this is quicker than a read
// into a slot. Bytes that are in their place already stay untouched.
void copy_past_cache(Bytes from, uint8_t* to);

// Bytes of a file, and where a device will read them.
struct Stretch {
  uint64_t offset;
  std::span<uint8_t> into;
};

// Copies them in pieces that fit the cache. Those that follow each other share reads. Throws FileError.
void gather_from(const ByteSource& file, std::span<const Stretch> stretches);

}  // namespace histo
