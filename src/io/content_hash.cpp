#include "io/content_hash.hpp"

#include <xxhash.h>
// It turns the calls below into those that choose the processor's widest vectors.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <new>
#include <vector>

#include "io/raster.hpp"

namespace histo {

void HashedSource::Free::operator()(XXH3_state_s* state) const { XXH3_freeState(state); }

HashedSource::HashedSource(const ByteSource& source) : source_(source) {
  if (source.chunks() != nullptr) source.chunks()->start_hash();
  if (source.in_memory() || source.chunks() != nullptr) return;
  state_.reset(XXH3_createState());
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void HashedSource::read_at(uint64_t offset, std::span<uint8_t> into) const {
  // Decoders pass over padding and metadata.
  constexpr uint64_t kMostGapBytes = uint64_t{64} << 10;
  source_.read_at(offset, into);
  if (!state_) return;
  const std::lock_guard lock(mutex_);
  if (offset > hashed_ + kMostGapBytes || offset + into.size() <= hashed_) return;
  hash_up_to(offset);
  const std::span<uint8_t> fresh = into.subspan(hashed_ - offset);
  XXH3_128bits_update(state_.get(), fresh.data(), fresh.size());
  hashed_ += fresh.size();
}

void HashedSource::hash_up_to(uint64_t end) const {
  constexpr uint64_t kPieceBytes = uint64_t{256} << 10;
  for (std::vector<uint8_t> piece; hashed_ < end; hashed_ += piece.size()) {
    piece.resize(std::min(kPieceBytes, end - hashed_));
    source_.read_at(hashed_, piece);
    XXH3_128bits_update(state_.get(), piece.data(), piece.size());
  }
}

ContentHash HashedSource::finish() {
  if (source_.chunks() != nullptr) return source_.chunks()->finish_hash();
  const std::optional<Bytes> bytes = source_.in_memory();
  if (!bytes) hash_up_to(size());
  const XXH128_hash_t hash =
      bytes ? XXH3_128bits(bytes->data(), bytes->size()) : XXH3_128bits_digest(state_.get());
  return {hash.low64, hash.high64};
}

uint64_t digest_of(std::string_view text) { return XXH3_128bits(text.data(), text.size()).low64; }

}  // namespace histo
