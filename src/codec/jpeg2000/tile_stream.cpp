#include "codec/jpeg2000/tile_stream.hpp"

#include <openjpeg.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <new>
#include <thread>

#include "core/error.hpp"

namespace histo {

class Jpeg2000TileStream::Library {
 public:
  Library(const ByteSource& source, std::vector<Jpeg2000Header::Piece> pieces, unsigned threads)
      : source_(&source), pieces_(std::move(pieces)) {
    if (!codec_ || !stream_) throw std::bad_alloc();
    uint64_t length = 0;
    for (const auto& piece : pieces_) length += piece.bytes;
    opj_stream_set_user_data(stream_.get(), this, nullptr);
    opj_stream_set_user_data_length(stream_.get(), length);
    opj_stream_set_read_function(stream_.get(), [](void* into, OPJ_SIZE_T bytes, void* self) {
      return static_cast<Library*>(self)->read(static_cast<uint8_t*>(into), bytes);
    });
    opj_stream_set_skip_function(stream_.get(), [](OPJ_OFF_T bytes, void* self) {
      static_cast<Library*>(self)->position_ += bytes;
      return bytes;
    });
    // A warning too means that the library has guessed at damaged data.
    const auto note = [](const char* message, void* self) { static_cast<Library*>(self)->note(message); };
    opj_set_error_handler(codec_.get(), note, this);
    opj_set_warning_handler(codec_.get(), note, this);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    check(opj_setup_decoder(codec_.get(), &parameters));
    if (threads > 1) opj_codec_set_threads(codec_.get(), static_cast<int>(threads));
    opj_image_t* image = nullptr;
    const OPJ_BOOL worked = opj_read_header(stream_.get(), codec_.get(), &image);
    image_.reset(image);
    check(worked);
  }

  bool next(Jpeg2000Tile& tile) {
    uint32_t components = 0;
    OPJ_BOOL found = OPJ_FALSE;
    check(opj_read_tile_header(codec_.get(), stream_.get(), &tile.index, &tile.bytes, &tile.left, &tile.top,
                               &tile.right, &tile.bottom, &components, &found));
    return found != OPJ_FALSE;
  }

  Buffer decode(const Jpeg2000Tile& tile) {
    Buffer samples = make_buffer(tile.bytes);
    check(opj_decode_tile_data(codec_.get(), tile.index, samples.get(), tile.bytes, stream_.get()));
    return samples;
  }

  void forget_source() {
    const std::lock_guard lock(source_mutex_);
    source_ = nullptr;
  }

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  template <typename Object>
  using Owned = std::unique_ptr<Object, void (*)(Object*)>;

  OPJ_SIZE_T read(uint8_t* into, size_t bytes) {
    const std::lock_guard lock(source_mutex_);
    for (; piece_ < pieces_.size() && position_ >= pieces_[piece_].bytes; ++piece_)
      position_ -= pieces_[piece_].bytes;
    try {
      if (source_ != nullptr && piece_ < pieces_.size()) {
        bytes = std::min<uint64_t>(bytes, pieces_[piece_].bytes - position_);
        source_->read_at(pieces_[piece_].offset + position_, {into, bytes});
        position_ += bytes;
        return bytes;
      }
    } catch (const std::exception& error) {
      note(error.what());
    }
    return static_cast<OPJ_SIZE_T>(-1);
  }

  // The library's threads call it one at a time.
  void note(std::string_view message) {
    // Many encoders miscount their tile-parts, and the library sets that right.
    if (message.find("TPsot") != std::string_view::npos && message.starts_with("Non conformant")) return;
    if (fault_.empty()) fault_ = message.substr(0, message.find('\n'));
  }

  void check(OPJ_BOOL worked) const {
    if (worked == OPJ_FALSE || !fault_.empty()) throw FileError("JPEG 2000 data is damaged: " + fault_);
  }

  std::mutex source_mutex_;
  const ByteSource* source_;
  std::vector<Jpeg2000Header::Piece> pieces_;
  size_t piece_ = 0;
  uint64_t position_ = 0;  // in that piece
  std::string fault_;
  Owned<opj_codec_t> codec_{opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec};
  Owned<opj_stream_t> stream_{opj_stream_create(kBufferBytes, OPJ_TRUE), opj_stream_destroy};
  Owned<opj_image_t> image_{nullptr, opj_image_destroy};
};

Jpeg2000TileStream::Jpeg2000TileStream(const ByteSource& source, std::vector<Jpeg2000Header::Piece> pieces,
                                       unsigned threads, const DecodeSettings& settings)
    : library_(std::make_shared<Library>(source, std::move(pieces), threads)),
      has_threads_(threads > 0),
      settings_(settings) {}

Jpeg2000TileStream::~Jpeg2000TileStream() { library_->forget_source(); }

bool Jpeg2000TileStream::next(Jpeg2000Tile& tile) {
  settings_.stop_if_cancelled();
  return library_->next(tile);
}

Buffer Jpeg2000TileStream::decode(const Jpeg2000Tile& tile) {
  if (!has_threads_) return library_->decode(tile);
  // Nothing interrupts OpenJPEG, so after a signal the tile is left to a thread that owns all that it
  // touches.
  std::packaged_task<Buffer()> task([library = library_, tile] { return library->decode(tile); });
  std::future<Buffer> samples = task.get_future();
  std::thread thread(std::move(task));
  try {
    while (samples.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
      settings_.stop_if_cancelled();
  } catch (const Cancelled&) {
    thread.detach();
    throw;
  }
  thread.join();
  return samples.get();
}

}  // namespace histo
