#include "codec/dicom/rle.hpp"

#include "core/error.hpp"
#include "io/byte_reader.hpp"

namespace histo::dicom {
namespace {

constexpr size_t kTableBytes = 64;
constexpr size_t kLongestRun = 128;

[[noreturn]] void refuse_rle() { throw FileError("DICOM data is damaged: its runs do not fill the frame"); }

// A segment is one byte of one sample of every pixel, in PackBits.
void unpack_segment(Bytes segment, size_t pixels, size_t step, uint8_t* into) {
  size_t done = 0;
  while (done < pixels) {
    if (segment.size() < 2) refuse_rle();
    const size_t code = segment[0];
    const size_t count = code < kLongestRun ? code + 1 : code > kLongestRun ? 257 - code : 0;
    const size_t stored = code < kLongestRun ? count : std::min<size_t>(count, 1);
    // Some writers pad the pixels to an even number.
    if (stored >= segment.size() || count > pixels + pixels % 2 - done) refuse_rle();
    for (size_t i = 0; i < count && done < pixels; ++i)
      into[done++ * step] = segment[stored == 1 ? 1 : 1 + i];
    segment = segment.subspan(1 + stored);
  }
  if (segment.size() > 3) refuse_rle();
}

}  // namespace

void decode_rle(Bytes frame, const FrameShape& shape, std::vector<uint8_t>& cells) {
  const size_t cell_bytes = shape.bits_allocated / 8;
  const size_t segments = shape.samples * cell_bytes;
  const size_t pixels = size_t{shape.width} * shape.height;
  const auto entry = [frame](size_t index) { return little_endian(frame.subspan(4 * index, 4)); };
  if (frame.size() < kTableBytes || entry(0) != segments || 4 * segments >= kTableBytes ||
      pixels * segments > frame.size() * kLongestRun / 2) {
    refuse_rle();
  }
  cells.resize(pixels * segments);
  for (size_t segment = 0; segment < segments; ++segment) {
    const size_t start = entry(segment + 1);
    const size_t end = segment + 1 < segments ? entry(segment + 2) : frame.size();
    if (start < kTableBytes || start > end || end > frame.size()) refuse_rle();
    // A sample's high byte comes first.
    unpack_segment(frame.subspan(start, end - start), pixels, segments, &cells[segment ^ (cell_bytes - 1)]);
  }
}

}  // namespace histo::dicom
