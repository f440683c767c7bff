#include "io/byte_reader.hpp"

#include <algorithm>
#include <string>

#include "core/error.hpp"

namespace histo {
namespace {

constexpr size_t kWindowBytes = size_t{64} << 10;

}  // namespace

ByteReader::ByteReader(const ByteSource& source, std::string_view format)
    : source_(source), format_(format), size_(source.size()) {
  seek(0);
}

void ByteReader::seek(uint64_t offset) {
  if (offset > size_) throw_at_end();
  if (offset >= position() && offset < window_end_) {
    window_ = window_.subspan(offset - position());
    return;
  }
  const auto all = source_.in_memory();
  window_ = all ? all->subspan(offset) : Bytes{};
  window_end_ = offset + window_.size();
}

Bytes ByteReader::take_some(uint64_t most) {
  if (window_.empty() && remaining() > 0) refill(1);
  return take(std::min<uint64_t>(most, window_.size()));
}

void ByteReader::refill(size_t bytes) {
  if (bytes > remaining()) throw_at_end();
  const uint64_t start = position();
  buffer_.resize(std::min<uint64_t>(std::max(bytes, kWindowBytes), remaining()));
  source_.read_at(start, buffer_);
  window_ = buffer_;
  window_end_ = start + buffer_.size();
}

void ByteReader::throw_at_end() const { throw FileError(std::string(format_) + " data ends early"); }

}  // namespace histo
