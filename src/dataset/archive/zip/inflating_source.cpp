#include "dataset/archive/zip/inflating_source.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>

#include "core/error.hpp"
#include "dataset/archive/byte_stream.hpp"

namespace histo::zip {
namespace {

class InflatingSource : public ByteSource {
 public:
  InflatingSource(std::shared_ptr<const ByteSource> packed, uint64_t size, std::function<void()> stop)
      : packed_(std::move(packed)), size_(size), stop_(std::move(stop)) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~InflatingSource() override { inflateEnd(&stream_); }
  InflatingSource(const InflatingSource&) = delete;
  InflatingSource& operator=(const InflatingSource&) = delete;

  uint64_t size() const override { return size_; }
  bool is_slow_to_seek() const override { return true; }

  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    if (offset > size_ || into.size() > size_ - offset) throw FileError("the file ends early");
    if (!input_ || offset < stream_.total_out) {
      inflateReset(&stream_);
      input_ = std::make_unique<FileCursor>(*packed_);
    }
    while (stream_.total_out < offset) fill(piece(offset - stream_.total_out));
    fill(into);
  }

  std::span<uint8_t> piece(uint64_t most) const {
    return std::span(piece_).first(std::min<uint64_t>(most, piece_.size()));
  }

 private:
  void fill(std::span<uint8_t> into) const {
    while (!into.empty()) {
      stop_();
      const Bytes ahead = input_->ahead();
      const auto room = static_cast<uInt>(std::min(into.size(), piece_.size()));
      stream_.next_in = const_cast<uint8_t*>(ahead.data());
      stream_.avail_in = static_cast<uInt>(ahead.size());
      stream_.next_out = into.data();
      stream_.avail_out = room;
      const int status = ::inflate(&stream_, Z_NO_FLUSH);
      input_->skip(ahead.size() - stream_.avail_in);
      into = into.subspan(room - stream_.avail_out);
      if (status != Z_OK && (status != Z_STREAM_END || !into.empty())) throw FileError("bad deflate data");
    }
  }

  const std::shared_ptr<const ByteSource> packed_;
  const uint64_t size_;
  const std::function<void()> stop_;
  mutable z_stream stream_{};
  mutable std::unique_ptr<FileCursor> input_;
  mutable std::vector<uint8_t> piece_ = std::vector<uint8_t>(size_t{256} << 10);
};

}  // namespace

std::shared_ptr<const ByteSource> open_inflating(std::shared_ptr<const ByteSource> packed, const Entry& entry,
                                                 std::function<void()> stop) {
  auto source = std::make_shared<InflatingSource>(std::move(packed), entry.size, std::move(stop));
  uint32_t crc = 0;
  for (uint64_t done = 0; done < entry.size;) {
    const std::span<uint8_t> piece = source->piece(entry.size - done);
    source->read_at(done, piece);
    crc = libdeflate_crc32(crc, piece.data(), piece.size());
    done += piece.size();
  }
  if (crc != entry.crc) throw FileError("its CRC does not match");
  return source;
}

}  // namespace histo::zip
