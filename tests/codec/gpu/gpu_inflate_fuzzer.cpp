// The input is raw deflate data. With the checksum of what zlib makes of it, the GPU's inflate must give the
// same bytes or none, and none if zlib refuses it.

#define ZLIB_CONST
#include <zlib.h>

#include <cstdlib>

#include "tests/support/deflate_maker.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using histo::test::File;
  constexpr uint32_t kMostBytes = 1 << 16;
  File expected(kMostBytes);
  z_stream zlib{.next_in = data,
                .avail_in = static_cast<uInt>(size),
                .next_out = expected.data(),
                .avail_out = kMostBytes};
  inflateInit2(&zlib, -MAX_WBITS);
  const bool is_whole = inflate(&zlib, Z_FINISH) == Z_STREAM_END;
  expected.resize(zlib.total_out);
  File stream{0x78, 0x01};
  stream.insert(stream.end(), data, data + (is_whole ? zlib.total_in : size));
  inflateEnd(&zlib);
  const uLong checksum = adler32(1, expected.data(), expected.size());
  for (int shift = 24; shift >= 0; shift -= 8) stream.push_back(checksum >> shift);

  const auto found = histo::test::inflated_by_team(stream, kMostBytes);
  if (found && (!is_whole || found != expected)) std::abort();
  return 0;
}
