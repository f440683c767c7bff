#include "codec/gather.hpp"

#include <algorithm>
#include <vector>

#include "device/copy_past_cache.hpp"

namespace histo {
namespace {

constexpr uint64_t kGatheredBytes = kCachedFileBytes / 2;
// Writers pad blocks, or put their sizes between them.
constexpr uint64_t kMostGapBytes = 64;

// How far one read from `start`, which lies in the first stretch, is of use.
uint64_t end_of_read(std::span<const Stretch> stretches, uint64_t start) {
  uint64_t end = stretches.front().offset;
  for (const Stretch& next : stretches) {
    if (end >= start + kGatheredBytes || next.offset - end > kMostGapBytes) break;
    end = next.offset + next.into.size();
  }
  return std::min(end, start + kGatheredBytes);
}

}  // namespace

void gather_from(const ByteSource& file, std::span<const Stretch> stretches) {
  Bytes at_hand = file.in_memory().value_or(Bytes{});
  uint64_t start = 0;
  for (; !stretches.empty(); stretches = stretches.subspan(1)) {
    for (auto [offset, into] = stretches.front(); !into.empty();) {
      if (offset - start >= at_hand.size()) {
        thread_local std::vector<uint8_t> buffer(kGatheredBytes);
        start = offset;
        at_hand = Bytes(buffer).first(end_of_read(stretches, start) - start);
        file.read_at(start, std::span(buffer).first(at_hand.size()));
      }
      const size_t bytes = std::min(into.size(), at_hand.size() - (offset - start));
      copy_past_cache(at_hand.subspan(offset - start, bytes), into.data());
      offset += bytes;
      into = into.subspan(bytes);
    }
  }
}

}  // namespace histo
