#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "core/file_record.hpp"
#include "io/byte_source.hpp"

struct XXH3_state_s;

namespace histo {

// Hashes a file's bytes as its decoder reads them, so that one which is read in order is read once.
class HashedSource : public ByteSource {
 public:
  explicit HashedSource(const ByteSource& source);

  uint64_t size() const override { return source_.size(); }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override;
  std::optional<Bytes> in_memory() const override { return source_.in_memory(); }
  bool is_slow_to_seek() const override { return source_.is_slow_to_seek(); }
  const Chunks* chunks() const override { return source_.chunks(); }

  // Reads what is left. Throws FileError.
  ContentHash finish();

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };

  void hash_up_to(uint64_t end) const;

  const ByteSource& source_;
  std::unique_ptr<XXH3_state_s, Free> state_;  // null for bytes in memory or in chunks
  mutable std::mutex mutex_;
  mutable uint64_t hashed_ = 0;
};

inline ContentHash hash_of(const ByteSource& source) { return HashedSource(source).finish(); }
// The low half of that hash.
uint64_t digest_of(std::string_view text);

}  // namespace histo
