#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "codec/deflate/inflater.hpp"
#include "codec/format_decoder.hpp"
#include "codec/nifti/header.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

constexpr std::string_view kNifti = "NIfTI";
constexpr uint64_t kVoxelRunBytes = uint64_t{256} << 10;
constexpr uint64_t kSlabBytes = uint64_t{32} << 20;
constexpr Amount kBestDeflateRatio = 1032;

bool is_gzip(Bytes head) { return has_signature(head, "\x1F\x8B\x08"); }

// A file's bytes in order, inflated if it is gzipped.
class VoxelStream {
 public:
  explicit VoxelStream(const ByteSource& source) : source_(source) {
    std::array<uint8_t, 3> start{};
    source.read_at(0, start);
    if (is_gzip(start)) inflater_.emplace(source, 0, Inflater::Wrapper::gzip, kNifti);
  }

  bool is_inflated() const { return inflater_.has_value(); }

  void read(std::span<uint8_t> into) {
    if (inflater_ ? inflater_->read(into) < into.size() : position_ + into.size() > source_.size()) {
      throw FileError("NIfTI data ends early");
    }
    if (!inflater_) source_.read_at(position_, into);
    position_ += into.size();
  }

  void skip_to(uint64_t offset, std::span<uint8_t> room) {
    while (inflater_ && position_ < offset)
      read(room.first(std::min<uint64_t>(room.size(), offset - position_)));
    position_ = offset;
  }

  // The checksum comes last.
  void finish(std::span<uint8_t> room) {
    while (inflater_ && inflater_->read(room) > 0) continue;
  }

 private:
  const ByteSource& source_;
  std::optional<Inflater> inflater_;
  uint64_t position_ = 0;
};

NiftiHeader read_nifti_header(VoxelStream& stream) {
  std::vector<uint8_t> bytes(4);
  stream.read(bytes);
  const size_t length = NiftiHeader::length(bytes);
  if (length == 0) throw FileError("not an image: what it compresses is no NIfTI volume");
  bytes.resize(length);
  stream.read(std::span(bytes).subspan(4));
  return NiftiHeader::parse(bytes);
}

// A page is a slice, and a part is a slab of them.
class NiftiDecoder : public FormatDecoder {
 public:
  NiftiDecoder(const ByteSource& source, const DecodeSettings& settings)
      : FormatDecoder(settings), source_(source) {
    VoxelStream stream(source);
    header_ = read_nifti_header(stream);
    header_.rescale.is_of_labels = settings.keep_indices;
    stored_ = StoredPixels::plain(header_.stored.channels == 1 ? PixelFormat::intensity() : header_.stored);
    describe(header_.width, header_.height);
    const Amount voxels = header_.slices * header_.width * header_.height;
    check_pixels(voxels, settings.limits);
    const Amount bytes = voxels * static_cast<Amount>(header_.stored.pixel_bytes());
    if (static_cast<Amount>(header_.data_offset) + bytes >
        static_cast<Amount>(source.size()) * (stream.is_inflated() ? kBestDeflateRatio : 1)) {
      throw FileError(fmt::format("NIfTI data ends early: the file is too short for {:.0f} voxels", voxels));
    }
    if (header_.slices > UINT32_MAX) throw FileError("the NIfTI has more than 4,294,967,295 slices");
    info_.pages = static_cast<uint32_t>(header_.slices);
    pages_in_part_ = stream.is_inflated() ? info_.pages : std::max<uint64_t>(kSlabBytes / slice_bytes(), 1);
  }

  size_t parts() const override { return (info_.pages + pages_in_part_ - 1) / pages_in_part_; }
  uint64_t pixels_in(size_t part) const override { return pages_in(part) * info_.width * info_.height; }
  std::string orientation() const override { return header_.orientation; }
  uint32_t middle_page() const override { return header_.depth / 2; }

  void decode(size_t part, PixelSink& sink) override {
    const size_t voxel_bytes = header_.stored.pixel_bytes();
    const Buffer buffer = make_buffer(kVoxelRunBytes);
    const std::span room(buffer.get(), kVoxelRunBytes - kVoxelRunBytes % voxel_bytes);
    const uint64_t first = part * pages_in_part_;
    VoxelStream stream(source_);
    stream.skip_to(header_.data_offset + first * slice_bytes(), room);
    const uint64_t step = sink.wants_places() ? 1 : pages_in(part);
    for (uint64_t page = first; page < first + pages_in(part); page += step) {
      if (sink.wants_places()) sink.place(whole_page(page));
      for (uint64_t left = step * slice_bytes(); left > 0;) {
        const std::span run = room.first(std::min<uint64_t>(left, room.size()));
        stream.read(run);
        write(run, sink);
        left -= run.size();
      }
    }
    stream.finish(room);
  }

 private:
  uint64_t slice_bytes() const { return uint64_t{info_.width} * info_.height * header_.stored.pixel_bytes(); }
  uint64_t pages_in(size_t part) const {
    return std::min(pages_in_part_, info_.pages - part * pages_in_part_);
  }

  void write(std::span<uint8_t> voxels, PixelSink& sink) const {
    if (!info_.format.is_intensity()) return sink.write(voxels, info_.format.pixel_bytes());
    const size_t sample_bytes = header_.stored.sample_bytes();
    if (header_.is_swapped && sample_bytes > 1)
      swap_samples(voxels.data(), voxels.size() / sample_bytes, sample_bytes);
    sink.write_scaled(voxels, header_.rescale);
  }

  const ByteSource& source_;
  NiftiHeader header_;
  uint64_t pages_in_part_ = 1;
};

bool is_nifti(Bytes head, bool has_image_name) {
  if (!is_gzip(head))
    return NiftiHeader::length(head) != 0 && (has_image_name || NiftiHeader::has_magic(head));
  if (has_image_name) return true;
  // The head may end before the mark does, so the header's length must do.
  std::array<uint8_t, 4> start{};
  try {
    const MemorySource source(head);
    VoxelStream(source).read(start);
  } catch (const FileError&) {
    return false;
  }
  return NiftiHeader::length(start) != 0;
}

}  // namespace

extern const Format kNiftiFormat{kNifti, "nii nii.gz", is_nifti, open_as<NiftiDecoder>};

}  // namespace histo
