#include "device/copy_past_cache.hpp"

#include <algorithm>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace histo {

void copy_past_cache(Bytes from, uint8_t* to) {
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

}  // namespace histo
