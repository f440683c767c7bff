// Nearly every change to a PNG breaks a checksum, so an input is also tried with those made right. A chunk
// named "rows" holds filtered rows as they are, and becomes an IDAT.

#include <zlib.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/fuzz/decode_twice.hpp"

namespace {

using File = std::vector<uint8_t>;

constexpr size_t kSignatureBytes = 8;
constexpr size_t kFrameBytes = 12;  // of a chunk: its length, type and CRC

void append_word(File& file, size_t word) {
  for (int shift = 24; shift >= 0; shift -= 8) file.push_back(static_cast<uint8_t>(word >> shift));
}

File deflated(histo::Bytes rows) {
  uLongf size = compressBound(rows.size());
  File stream(size);
  compress2(stream.data(), &size, rows.data(), rows.size(), Z_NO_COMPRESSION);
  stream.resize(size);
  return stream;
}

void append_chunk(File& file, const std::string& type, histo::Bytes body) {
  append_word(file, body.size());
  const size_t start = file.size();
  file.insert(file.end(), type.begin(), type.end());
  file.insert(file.end(), body.begin(), body.end());
  append_word(file, crc32_z(0, &file[start], file.size() - start));
}

File repaired(histo::Bytes input) {
  File file(input.begin(), input.begin() + kSignatureBytes);
  for (input = input.subspan(kSignatureBytes); input.size() >= kFrameBytes;) {
    const size_t length = size_t{input[0]} << 24 | input[1] << 16 | input[2] << 8 | input[3];
    const std::string type(input.begin() + 4, input.begin() + 8);
    const histo::Bytes body = input.subspan(8, std::min(length, input.size() - kFrameBytes));
    type == "rows" ? append_chunk(file, "IDAT", deflated(body)) : append_chunk(file, type, body);
    input = input.subspan(kFrameBytes + body.size());
  }
  file.shrink_to_fit();
  return file;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  histo::test::decode_twice({data, size}, ".png");
  if (size > kSignatureBytes) histo::test::decode_twice(repaired({data, size}), ".png");
  return 0;
}
