#include "codec/gather.hpp"

#include <algorithm>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

void copy_past_cache(Bytes from, uint8_t* to) {
  if (from.data() == to) return;
  size_t done = 0;
#ifdef __SSE2__
  constexpr size_t kLine = 64;
  done = std::min(from.size(), -reinterpret_cast<uintptr_t>(to) % kLine);
  std::copy_n(from.data(), done, to);
  for (; done + kLine <= from.size(); done += kLine) {
    const auto* source = reinterpret_cast<const __m128i*>(from.data() + done);
    auto* line = reinterpret_cast<__m128i*>(to + done);
    for (size_t i = 0; i < kLine / sizeof *line; ++i) _mm_stream_si128(line + i, _mm_loadu_si128(source + i));
  }
  _mm_sfence();
#endif
  std::ranges::copy(from.subspan(done), to + done);
}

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
