#include "codec/tiff/tiff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "codec/format_decoder.hpp"
#include "codec/tiff/blocks.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

// Large enough that opening a handle and merging a part's counts cost nothing beside its pixels.
constexpr uint64_t kPartBytes = uint64_t{32} << 20;

bool is_full_resolution(const TiffFile& file) {
  return (file.field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 &&
         file.field<uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_MASK;
}

// These scanners store overviews, labels and thumbnails as pages, and do not mark them.
bool is_unmarked_slide(const TiffFile& file) {
  constexpr uint32_t kHamamatsuFormatTag = 65420;
  return file.text(TIFFTAG_IMAGEDESCRIPTION).starts_with("Aperio") ||
         file.text(TIFFTAG_SOFTWARE).starts_with("Philips DP") || file.value_count(kHamamatsuFormatTag) > 0;
}

uint64_t number_after(std::string_view key, std::string_view text, uint64_t otherwise) {
  uint64_t number = otherwise;
  if (const size_t at = text.find(key); at != std::string_view::npos) {
    std::from_chars(text.data() + at + key.size(), text.data() + text.size(), number);
  }
  return number;
}

// ImageJ, MetaMorph and tifffile can store a whole stack behind one page.
uint64_t declared_planes(const TiffFile& file) {
  constexpr uint32_t kMetaMorphPlanesTag = 33629;
  const std::string_view description = file.text(TIFFTAG_IMAGEDESCRIPTION);
  if (description.starts_with('{') && description.find("\"truncated\": true") != std::string_view::npos) {
    throw FileError("histo does not read stacks that tifffile wrote with truncate=True");
  }
  const uint64_t planes = file.value_count(kMetaMorphPlanesTag);
  return description.starts_with("ImageJ=") ? number_after("\nimages=", description, planes) : planes;
}

uint64_t declared_channels(const TiffFile& file) {
  const std::string_view description = file.text(TIFFTAG_IMAGEDESCRIPTION);
  constexpr std::string_view kOmeKey = " SizeC=\"";
  return number_after(description.starts_with("ImageJ=") ? "\nchannels=" : kOmeKey, description, 1);
}

class TiffDecoder : public FormatDecoder {
 public:
  TiffDecoder(const ByteSource& source, const DecodeSettings& settings)
      : FormatDecoder(settings), source_(source), first_file_(std::make_unique<TiffFile>(source)) {
    TiffFile& file = *first_file_;
    const uint64_t planes = declared_planes(file);
    const uint64_t channels = declared_channels(file);
    const auto samples_a_pixel = file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const bool is_slide = is_unmarked_slide(file);
    do {
      const bool is_like_first =
          pages_.empty() || (file.field<uint32_t>(TIFFTAG_IMAGEWIDTH) == info_.width &&
                             file.field<uint32_t>(TIFFTAG_IMAGELENGTH) == info_.height);
      if (!is_full_resolution(file) || (is_slide && !is_like_first)) continue;
      if (!is_like_first) warn("the pages differ in size; all are counted");
      add_page(file);
    } while (file.next_directory());
    if (pages_.empty()) throw FileError("the TIFF's pages are all thumbnails, overviews or masks");
    info_.pages = pages_.size();
    // An ImageJ file counts the planes of a planar page one by one.
    if (planes > pages_.size() * pages_[0].planes) read_as_stack(planes);
    if (info_.pages > 1 && channels > samples_a_pixel) warn("the stack's channels are pages, and are pooled");
    split_into_parts();
  }

  size_t parts() const override { return parts_.size(); }
  uint64_t pixels_in(size_t part) const override { return parts_[part].pixels; }

  void decode(size_t part, PixelSink& sink) override {
    const auto lease = lease_memory();
    std::vector<std::unique_ptr<TiffFile>> files;
    if (part == 0 && first_file_) files.push_back(std::move(first_file_));
    BandWriter out(sink);
    for (Part left = parts_[part]; left.blocks > 0; ++left.page, left.block = 0) {
      const TiffPage& page = pages_[left.page];
      const uint64_t count = std::min(left.blocks, page.blocks() - left.block);
      TiffBlockReader reader(source_, page, files);
      for (uint64_t i = 0; i < count; ++i) reader.read(page.block(left.block + i), out);
      left.blocks -= count;
    }
    out.flush();
  }

 private:
  // A run of blocks, which may go on into later pages.
  struct Part {
    size_t page = 0;
    uint64_t block = 0;
    uint64_t blocks = 0;
    uint64_t pixels = 0;
  };

  void add_page(const TiffFile& file) {
    check_bands(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL));
    TiffPage page = TiffPage::read(file, settings_);
    const TiffSamples& samples = page.samples;
    if (pages_.empty()) {
      describe(samples.stored.format, page.width, page.height);
      info_.nodata = samples.nodata;
    } else if (samples.stored.format != info_.format) {
      throw FileError(fmt::format("the TIFF's pages differ in format: page 1 is {} and page {} is {}",
                                  info_.format.name(), pages_.size() + 1, samples.stored.format.name()));
    } else if (samples.nodata && samples.nodata != info_.nodata) {
      throw FileError("the TIFF's pages differ in their nodata values");
    }
    pixels_ += Amount{1} * page.width * page.height;
    check_pixels(pixels_);
    need_memory(page.memory());  // a header past the limit is refused as such, whatever follows it
    page.read_extents(file);
    need_memory(page.memory());
    // Pages may share one table in the file, but each gets its own here.
    extents_ += page.extents.size();
    if (extents_ > source_.size()) throw FileError("the TIFF lists too few strips or tiles for its size");

    if (!samples.warning.empty()) warn(samples.warning);
    if (std::ranges::any_of(page.extents, [](const auto& extent) { return extent.bytes == 0; })) {
      warn("a sparse file: the strips or tiles that it leaves out count as nodata, or else as 0");
    }
    pages_.push_back(std::move(page));
  }

  void read_as_stack(uint64_t planes) {
    if (pages_.size() > 1 || planes > UINT32_MAX) {
      throw FileError(
          fmt::format("the TIFF stack declares {} planes, but has {} pages", planes, pages_.size()));
    }
    check_pixels(pixels_ * static_cast<Amount>(planes));
    pages_[0].repeat(planes, source_.size());
    info_.pages = planes;
  }

  void split_into_parts() {
    const uint64_t part_pixels = kPartBytes / info_.format.pixel_bytes();
    for (size_t page = 0; page < pages_.size(); ++page) {
      for (uint64_t index = 0, end = pages_[page].blocks(); index < end; ++index) {
        const auto block = pages_[page].block(index);
        const uint64_t pixels = uint64_t{block.rows} * block.columns;
        if (parts_.empty() || (parts_.back().pixels >= part_pixels && pixels > 0))
          parts_.push_back({page, index});
        ++parts_.back().blocks;
        parts_.back().pixels += pixels;
      }
    }
  }

  const ByteSource& source_;
  std::unique_ptr<TiffFile> first_file_;  // passes to the first part
  std::vector<TiffPage> pages_;
  std::vector<Part> parts_;
  Amount pixels_ = 0;
  uint64_t extents_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> open_tiff(const ByteSource& source, const DecodeSettings& settings) {
  return std::make_unique<TiffDecoder>(source, settings);
}

}  // namespace histo
