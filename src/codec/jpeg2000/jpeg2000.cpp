// Through OpenJPEG and not OpenCV, which refuses an origin other than zero and cannot stream tiles.

#include <fmt/core.h>
#include <openjpeg.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "codec/format_decoder.hpp"
#include "codec/jpeg2000/header.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

using ColorSpace = Jpeg2000Header::ColorSpace;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

struct Tile {
  uint32_t index = 0;
  uint32_t bytes = 0;
  int32_t left = 0;
  int32_t top = 0;
  int32_t right = 0;
  int32_t bottom = 0;
};

// OpenJPEG, reading the tiles of a codestream in the file's order.
class TileStream {
 public:
  TileStream(const ByteSource& source, const Jpeg2000Header& header)
      : source_(source), position_(header.codestream_offset), end_(position_ + header.codestream_bytes) {
    if (!codec_ || !stream_) throw std::bad_alloc();
    opj_stream_set_user_data(stream_.get(), this, nullptr);
    opj_stream_set_user_data_length(stream_.get(), header.codestream_bytes);
    opj_stream_set_read_function(stream_.get(), [](void* into, OPJ_SIZE_T bytes, void* self) {
      return static_cast<TileStream*>(self)->read(static_cast<uint8_t*>(into), bytes);
    });
    opj_stream_set_skip_function(stream_.get(), [](OPJ_OFF_T bytes, void* self) {
      static_cast<TileStream*>(self)->position_ += bytes;
      return bytes;
    });
    // A warning too means that the library has guessed at damaged data.
    const auto note = [](const char* message, void* self) { static_cast<TileStream*>(self)->note(message); };
    opj_set_error_handler(codec_.get(), note, this);
    opj_set_warning_handler(codec_.get(), note, this);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    check(opj_setup_decoder(codec_.get(), &parameters));
    opj_image_t* image = nullptr;
    const OPJ_BOOL worked = opj_read_header(stream_.get(), codec_.get(), &image);
    image_.reset(image);
    check(worked);
  }

  bool next(Tile& tile) {
    uint32_t components = 0;
    OPJ_BOOL found = OPJ_FALSE;
    check(opj_read_tile_header(codec_.get(), stream_.get(), &tile.index, &tile.bytes, &tile.left, &tile.top,
                               &tile.right, &tile.bottom, &components, &found));
    return found != OPJ_FALSE;
  }

  // One component after another, each sample in 1, 2 or 4 bytes.
  void decode(const Tile& tile, uint8_t* into) {
    check(opj_decode_tile_data(codec_.get(), tile.index, into, tile.bytes, stream_.get()));
  }

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  OPJ_SIZE_T read(uint8_t* into, size_t bytes) {
    try {
      if (position_ < end_) {
        bytes = std::min<uint64_t>(bytes, end_ - position_);
        source_.read_at(position_, {into, bytes});
        position_ += bytes;
        return bytes;
      }
    } catch (const std::exception& error) {
      note(error.what());
    }
    return static_cast<OPJ_SIZE_T>(-1);
  }

  void note(std::string_view message) {
    // Many encoders miscount their tile-parts, and the library sets that right.
    if (message.find("TPsot") != std::string_view::npos && message.starts_with("Non conformant")) return;
    if (fault_.empty()) fault_ = message.substr(0, message.find('\n'));
  }

  void check(OPJ_BOOL worked) const {
    if (worked == OPJ_FALSE || !fault_.empty()) throw FileError("JPEG 2000 data is damaged: " + fault_);
  }

  const ByteSource& source_;
  uint64_t position_;
  uint64_t end_;
  std::string fault_;
  Owned<opj_codec_t> codec_{opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec};
  Owned<opj_stream_t> stream_{opj_stream_create(kBufferBytes, OPJ_TRUE), opj_stream_destroy};
  Owned<opj_image_t> image_{nullptr, opj_image_destroy};
};

// One component of a decoded tile. A subsampled one repeats its samples.
template <typename Sample>
class Plane {
 public:
  Plane(const Tile& tile, const Jpeg2000Header::Component& component, const Sample* samples)
      : samples_(samples),
        step_x_(component.step_x),
        step_y_(component.step_y),
        left_(first_at(tile.left, step_x_)),
        top_(first_at(tile.top, step_y_)),
        width_(first_at(tile.right, step_x_) - left_),
        height_(first_at(tile.bottom, step_y_) - top_) {
    if (size() == 0) throw FileError("a JPEG 2000 tile lacks a component's samples");
  }

  size_t size() const { return width_ * height_; }

  Sample at(int64_t x, int64_t y) const {
    return samples_[std::max<int64_t>(y / step_y_ - top_, 0) * width_ +
                    std::max<int64_t>(x / step_x_ - left_, 0)];
  }

 private:
  static int64_t first_at(int64_t position, int64_t step) { return (position + step - 1) / step; }

  const Sample* samples_;
  int64_t step_x_, step_y_, left_, top_, width_, height_;
};

// The arithmetic of OpenJPEG's own programs.
template <typename Sample>
void ycc_to_rgb(Sample* pixel, uint32_t bits) {
  const int middle = 1 << (bits - 1);
  const int luma = pixel[0];
  const int blue = pixel[1] - middle;
  const int red = pixel[2] - middle;
  const auto clamp = [&](int value) { return static_cast<Sample>(std::clamp(value, 0, 2 * middle - 1)); };
  pixel[0] = clamp(luma + static_cast<int>(1.402 * red));
  pixel[1] = clamp(luma - static_cast<int>(0.344 * blue + 0.714 * red));
  pixel[2] = clamp(luma + static_cast<int>(1.772 * blue));
}

class Jpeg2000Decoder : public FormatDecoder {
 public:
  Jpeg2000Decoder(const ByteSource& source, const DecodeSettings& settings)
      : FormatDecoder(settings), source_(source), header_(read_jpeg2000_header(source)) {
    choose_format();
    describe(stored_.format, header_.width, header_.height);
    // OpenJPEG keeps coding parameters for every tile, and a tile as 32-bit samples beside its coded bytes.
    constexpr Amount kBytesPerTile = 8192;
    constexpr Amount kBytesPerTileComponent = 1100;
    const auto components = static_cast<Amount>(header_.components.size());
    const Amount tile_samples = components * header_.tile_width * header_.tile_height;
    need_memory(static_cast<Amount>(header_.tiles) * (kBytesPerTile + components * kBytesPerTileComponent) +
                tile_samples * static_cast<Amount>(4 + 2 * sample_bytes_));
    // The library takes a codestream that is cut between two tile-parts for a whole one.
    std::array<uint8_t, 2> last{};
    source.read_at(header_.codestream_offset + header_.codestream_bytes - last.size(), last);
    if (last != std::array<uint8_t, 2>{0xFF, 0xD9}) throw FileError("JPEG 2000 data ends early");
  }

  void decode(size_t /*part*/, PixelSink& sink) override {
    const auto lease = lease_memory();
    TileStream stream(source_, header_);
    BandWriter out(sink);
    std::vector<bool> seen(header_.tiles);
    for (Tile tile; stream.next(tile);) {
      if (tile.index >= seen.size() || seen[tile.index])
        throw FileError("JPEG 2000 data is damaged: a tile comes twice");
      seen[tile.index] = true;
      const Buffer samples = make_buffer(tile.bytes);
      stream.decode(tile, samples.get());
      if (sample_bytes_ == 1) unpack<uint8_t>(tile, samples.get(), out);
      if (sample_bytes_ == 2) unpack<uint16_t>(tile, samples.get(), out);
      if (sample_bytes_ == 4) unpack<uint32_t>(tile, samples.get(), out);
    }
    out.flush();
    if (const auto count = static_cast<size_t>(std::count(seen.begin(), seen.end(), true));
        count < seen.size()) {
      throw FileError(fmt::format("JPEG 2000 data ends early, after {} of {} tiles", count, seen.size()));
    }
  }

 private:
  static size_t bytes_of(uint32_t bits) { return std::bit_ceil((bits + 7) / 8); }

  void choose_format() {
    const auto& components = header_.components;
    const auto& first = components[header_.channel_order[0]];
    sample_bytes_ = bytes_of(first.bits);
    for (const auto& component : components) {
      if (bytes_of(component.bits) != sample_bytes_ || component.is_signed != first.is_signed ||
          component.bits > 31) {
        throw FileError("histo reads JPEG 2000 components only if they are of one type, of up to 31 bits");
      }
    }
    constexpr std::array kTypes{SampleType::u8,  SampleType::i8,  SampleType::u16,
                                SampleType::i16, SampleType::u32, SampleType::i32};
    const SampleType type = kTypes.at(sample_bytes_ / 2 * 2 + (first.is_signed ? 1 : 0));
    const auto channels = static_cast<uint32_t>(components.size());
    const bool is_narrow_unsigned = type == SampleType::u8 || type == SampleType::u16;
    if (!header_.palette.empty()) {
      if (!is_narrow_unsigned) throw FileError("the JPEG 2000 header is invalid");
      stored_ = StoredPixels::indexed(header_.palette, header_.palette_has_alpha, 8 * sample_bytes_,
                                      settings_.keep_indices);
      return;
    }
    // A bare codestream names no colour space, but only chroma is ever subsampled.
    const bool has_chroma = channels >= 3 && components[1].step_x > components[0].step_x;
    is_ycc_ = is_narrow_unsigned && (channels == 3 || channels == 4) &&
              (header_.color_space == ColorSpace::ycc || (header_.codestream_offset == 0 && has_chroma));
    stored_ = StoredPixels::plain(PixelFormat::bands(channels, type));
    constexpr std::array kModels{ColorModel::gray, ColorModel::graya, ColorModel::rgb, ColorModel::rgba};
    if (header_.color_space == ColorSpace::cmyk) {
      if (channels == 4) stored_.format = PixelFormat::of(ColorModel::cmyk, type);
    } else if (header_.color_space != ColorSpace::other && channels <= kModels.size()) {
      stored_.format = PixelFormat::of(kModels.at(channels - 1), type);
    }
    if (is_narrow_unsigned && channels == 1) {
      stored_.scale = StoredPixels::packed(ColorModel::gray, first.bits, settings_.keep_indices).scale;
    }
  }

  template <typename Sample>
  void unpack(const Tile& tile, const uint8_t* bytes, BandWriter& out) const {
    std::vector<Plane<Sample>> planes;
    size_t samples = 0;
    for (const auto& component : header_.components) {
      samples +=
          planes.emplace_back(tile, component, reinterpret_cast<const Sample*>(bytes) + samples).size();
    }
    if (samples * sizeof(Sample) != tile.bytes)
      throw FileError("JPEG 2000 data is damaged: a tile has the wrong size");
    const auto width = static_cast<size_t>(tile.right - tile.left);
    std::vector<Sample> row(width * planes.size());
    for (int64_t y = tile.top; y < tile.bottom; ++y) {
      Sample* pixel = row.data();
      for (int64_t x = tile.left; x < tile.right; ++x, pixel += planes.size()) {
        for (size_t c = 0; c < planes.size(); ++c) pixel[c] = planes[header_.channel_order[c]].at(x, y);
        if (is_ycc_) ycc_to_rgb(pixel, header_.components[0].bits);
      }
      stored_.unpack(reinterpret_cast<const uint8_t*>(row.data()), width, out);
    }
  }

  const ByteSource& source_;
  Jpeg2000Header header_;
  size_t sample_bytes_ = 0;
  bool is_ycc_ = false;
  StoredPixels stored_;
};

bool is_jpeg2000(Bytes head, bool /*has_image_name*/) {
  using namespace std::string_view_literals;
  return has_signature(head, "\0\0\0\x0CjP  \r\n\x87\n"sv) || has_signature(head, "\xFF\x4F\xFF\x51");
}

}  // namespace

extern const Format kJpeg2000Format{"JPEG 2000", "jp2 j2k j2c jpc jpf jpx", is_jpeg2000,
                                    open_as<Jpeg2000Decoder>};

}  // namespace histo
