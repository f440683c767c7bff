#include "codec/tiff/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"

namespace histo {
namespace {

// Uncompressed rows are read in runs that stay in the cache until they are counted.
constexpr uint64_t kRawBlockBytes = uint64_t{256} << 10;
// Compressed strips over this size are decoded row by row, which is slower.
constexpr uint64_t kWholeStripBytes = uint64_t{64} << 20;

// The other codecs decode a whole strip at its first row.
constexpr std::array<uint16_t, 11> kStreamingCodecs{
    COMPRESSION_NONE, COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3,     COMPRESSION_CCITTFAX4,
    COMPRESSION_LZW,  COMPRESSION_JPEG,     COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
    COMPRESSION_LZMA, COMPRESSION_ZSTD,     COMPRESSION_PACKBITS};

uint64_t divide_up(uint64_t amount, uint64_t divisor) { return (amount + divisor - 1) / divisor; }

void check_codec(uint16_t compression) {
  if (compression == COMPRESSION_OJPEG)
    throw FileError("histo does not read TIFFs with old-style JPEG coding");
  if (TIFFIsCODECConfigured(compression) == 0) {
    throw FileError(fmt::format("histo does not read TIFFs with compression scheme {}", compression));
  }
}

}  // namespace

TiffPage TiffPage::read(const TiffFile& file, const DecodeSettings& settings) {
  check_codec(file.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE));
  if (file.field<uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) {
    throw FileError("histo does not read TIFFs with several slices to a page (ImageDepth)");
  }
  TiffPage page;
  page.directory = TIFFCurrentDirOffset(file.get());
  page.width = file.field<uint32_t>(TIFFTAG_IMAGEWIDTH);
  page.height = file.field<uint32_t>(TIFFTAG_IMAGELENGTH);
  page.samples = read_tiff_samples(file, settings.keep_indices);
  page.tiled = TIFFIsTiled(file.get()) != 0;
  page.chunk_width = page.tiled ? file.field<uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  page.chunk_height =
      file.field<uint32_t>(page.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page.height);
  if (page.width == 0 || page.height == 0 || page.chunk_width == 0 || page.chunk_height == 0) {
    throw FileError("a page of the TIFF has no pixels");
  }
  const uint64_t channels = file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  if (file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) page.planes = channels;
  page.row_bytes = divide_up(channels / page.planes * page.chunk_width * page.samples.stored.bits, 8);
  page.choose_route(file, settings.limits.image_memory);
  return page;
}

void TiffPage::choose_route(const TiffFile& file, uint64_t memory_limit) {
  const auto compression = file.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  const bool plain_bit_order =
      file.field<uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
  StoredPixels& stored = samples.stored;
  foreign_byte_order = TIFFIsByteSwapped(file.get()) != 0 && stored.bits > 8 && stored.bits % 8 == 0;

  const double block_row_bytes = static_cast<double>(row_bytes) * planes;
  // Half of the limit is left for the compressed bytes.
  const auto whole_strip_bytes = static_cast<double>(std::min(kWholeStripBytes, memory_limit / 2));
  // Some writers pad the last strip, even an only one, to the stated height.
  if (!tiled && block_row_bytes * chunk_height > whole_strip_bytes)
    chunk_height = std::min(chunk_height, height);
  block_height = chunk_height;
  if (compression == COMPRESSION_NONE && plain_bit_order) {
    route = Route::raw;
    block_height =
        std::clamp<uint64_t>(std::min(kRawBlockBytes, memory_limit) / (row_bytes * planes), 1, chunk_height);
  } else if (!tiled && block_row_bytes * chunk_height > whole_strip_bytes &&
             std::ranges::count(kStreamingCodecs, compression) > 0) {
    route = Route::scanlines;
  } else if ((compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE) &&
             plain_bit_order) {
    predictor = file.field<uint16_t>(TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    const bool is_known = predictor == PREDICTOR_NONE ||
                          (predictor == PREDICTOR_HORIZONTAL && stored.bits % 8 == 0) ||
                          (predictor == PREDICTOR_FLOATINGPOINT && stored.format.is_float());
    if (is_known) route = Route::inflate;
  }
  // libtiff and the predictors give the host's byte order.
  stored.swap_bytes =
      foreign_byte_order && (route == Route::raw || (route == Route::inflate && predictor == PREDICTOR_NONE));
  if (stored.swap_bytes) std::ranges::reverse(samples.filler);
}

void TiffPage::read_extents(const TiffFile& file) {
  const uint64_t file_bytes = file.source().size();
  // Each chunk's offset takes some of the file, which bounds the table.
  if (chunks_per_image() > file_bytes / planes)
    throw FileError("the TIFF lists too few strips or tiles for its size");
  extents.resize(chunks_per_image() * planes);
  for (uint64_t i = 0; i < extents.size(); ++i) {
    int no_offset = 0;
    int no_size = 0;
    Extent& extent = extents[i];
    extent = {TIFFGetStrileOffsetWithErr(file.get(), i, &no_offset),
              TIFFGetStrileByteCountWithErr(file.get(), i, &no_size)};
    if (no_offset != 0 || no_size != 0)
      throw FileError("the TIFF lists too few strips or tiles for its size");
    const auto top = static_cast<uint32_t>(i % chunks_per_image() / chunks_across() * chunk_height);
    if (extent.offset == 0 && extent.bytes == 0 && !samples.filler.empty()) continue;
    const bool is_short =
        route == Route::raw && extent.bytes / row_bytes < std::min(chunk_height, height - top);
    if (extent.offset == 0 || extent.bytes == 0 || is_short || extent.offset > file_bytes ||
        extent.bytes > file_bytes - extent.offset) {
      throw_ends_early("TIFF", top, height);
    }
  }
  file.check_chunk_table();
}

void TiffPage::repeat(uint64_t count, uint64_t file_bytes) {
  const auto refuse = [count] {
    return FileError(fmt::format("the TIFF stack declares {} planes, but does not hold them all", count));
  };
  if (route != Route::raw || tiled || planes != 1) throw refuse();
  const uint64_t start = extents[0].offset;
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i].bytes == 0 || extents[i].offset != start + i * chunk_height * row_bytes) throw refuse();
  }
  const uint64_t image_bytes = row_bytes * height;
  if (count > (file_bytes - start) / image_bytes) throw refuse();
  if (directory >= start && directory < start + count * image_bytes) throw refuse();
  chunk_height = height;
  extents.resize(count);
  for (uint64_t i = 0; i < count; ++i) extents[i] = {start + i * image_bytes, image_bytes};
}

uint64_t TiffPage::chunks_across() const { return divide_up(width, chunk_width); }
uint64_t TiffPage::chunks_per_image() const { return chunks_across() * divide_up(height, chunk_height); }
uint64_t TiffPage::blocks_per_chunk() const {
  return divide_up(std::min(chunk_height, height), block_height);
}

TiffPage::Block TiffPage::block(uint64_t index) const {
  const uint64_t chunk = index / blocks_per_chunk();
  const uint64_t chunk_row = index % blocks_per_chunk() * block_height;
  const uint64_t place = chunk % chunks_per_image();
  const uint64_t image_row = std::min<uint64_t>(place / chunks_across() * chunk_height + chunk_row, height);
  const uint64_t column = place % chunks_across() * chunk_width;
  return {.chunk = chunk,
          .image_row = static_cast<uint32_t>(image_row),
          .chunk_row = static_cast<uint32_t>(chunk_row),
          .rows = static_cast<uint32_t>(
              std::min<uint64_t>({block_height, chunk_height - chunk_row, height - image_row})),
          .columns = static_cast<uint32_t>(std::min<uint64_t>(chunk_width, width - column))};
}

double TiffPage::memory() const {
  const double block_row_bytes = static_cast<double>(row_bytes) * planes;
  if (route == Route::raw) return block_row_bytes * block_height;
  uint64_t largest = 0;
  for (const Extent& extent : extents) largest = std::max(largest, extent.bytes);
  // libtiff holds a whole strip's compressed bytes, even to give one row.
  if (route == Route::scanlines) return block_row_bytes + static_cast<double>(largest) * planes;
  return block_row_bytes * block_height + static_cast<double>(largest);
}

}  // namespace histo
