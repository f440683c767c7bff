#include "store/rules.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "io/byte_reader.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

template <size_t kCount>
std::array<uint8_t, kCount> bytes_at(const ByteSource& file, uint64_t offset) {
  std::array<uint8_t, kCount> bytes{};
  file.read_at(offset, bytes);
  return bytes;
}

// Hops over the segments between a JPEG's first marker and its frame header.
bool is_huffman_coded(const ByteSource& jpeg) {
  constexpr int kMostSegments = 1000;
  uint64_t offset = 2;
  for (int segment = 0; segment < kMostSegments; ++segment) {
    const auto header = bytes_at<4>(jpeg, offset);
    const uint8_t marker = header[1];
    if (header[0] != 0xFF) return false;
    if (marker >= 0xC0 && marker <= 0xC2) return true;
    const bool is_table = marker == 0xC4 || marker == 0xDB || marker == 0xDD;
    const bool is_metadata = (marker >= 0xE0 && marker <= 0xEF) || marker == 0xFE;
    if (!is_table && !is_metadata) return false;
    offset += 2 + big_endian(Bytes(header).subspan(2));
  }
  return false;
}

// TIFF, JPEG 2000, WebP and arithmetic-coded JPEG changed. A sidecar shows in the stamp.
bool is_spared_by_revision_2(const ByteSource& image) {
  const auto head = bytes_at<2>(image, 0);
  const std::string_view magic = as_text(head);
  if (magic == "\xFF\xD8") return is_huffman_coded(image);
  return magic == "\x89P" || magic == "GI" || magic == "BM" || magic.starts_with('P');
}

struct Change {
  uint32_t revision;
  // For an image that was counted before. What is not known to be spared is read again.
  bool (*spares)(const ByteSource& image);
};

constexpr std::array kChanges{Change{2, is_spared_by_revision_2}};
static_assert(kChanges.back().revision == kCurrentRules);

}  // namespace

bool still_holds(const FileRecord& record, uint32_t rules) {
  if (rules == kCurrentRules) return true;
  // Skipping a file again costs no more than looking at it here.
  if (rules > kCurrentRules || record.outcome != Outcome::counted) return false;
  try {
    const OpenFile image(record.path);
    return std::ranges::all_of(
        kChanges, [&](const Change& change) { return change.revision <= rules || change.spares(image); });
  } catch (const FileError&) {
    return false;  // as for a member of an archive, which has no file of its own
  }
}

}  // namespace histo
