#include "codec/tiff/blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codec/deflate/deflate.hpp"
#include "codec/rows/planes.hpp"
#include "codec/tiff/predictor.hpp"
#include "core/error.hpp"

namespace histo {

using Route = TiffPage::Route;
using Block = TiffPage::Block;

TiffBlockReader::TiffBlockReader(const ByteSource& source, const TiffPage& page,
                                 std::vector<std::unique_ptr<TiffFile>>& files)
    : source_(source),
      page_(page),
      files_(files),
      plane_bytes_(page.row_bytes * (page.route == Route::scanlines ? 1 : page.block_height)),
      decoded_(make_buffer(plane_bytes_ * page.planes)),
      rows_(page.planes) {
  if (page.route == Route::raw || page.route == Route::inflate) return;
  // A handle decodes one strip at a time, so rows of all planes at once take a handle each.
  const size_t needed = page.route == Route::scanlines ? page.planes : 1;
  while (files_.size() < needed) files_.push_back(std::make_unique<TiffFile>(source));
  for (size_t i = 0; i < needed; ++i) {
    TIFF* tiff = files_[i]->get();
    files_[i]->go_to_directory(page.directory);
    if (is_ycbcr_jpeg(*files_[i])) TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    if ((page.tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff)) != page.row_bytes) {
      throw FileError("TIFF data is damaged: its tags disagree on the size of a row");
    }
  }
}

void TiffBlockReader::read(const Block& block, BandWriter& out) {
  Block run = block;
  if (page_.route == Route::scanlines) run.rows = 1;
  for (; run.image_row < block.image_row + block.rows; run.image_row += run.rows) {
    for (uint32_t plane = 0; plane < page_.planes; ++plane) rows_[plane] = load(run, plane);
    unpack(run, out);
  }
}

const TiffPage::Extent& TiffBlockReader::extent(const Block& block, uint32_t plane) const {
  return page_.extents[plane * page_.chunks() + block.chunk];
}

Bytes TiffBlockReader::fetch(uint64_t offset, size_t bytes, uint8_t* room) const {
  if (const auto all = source_.in_memory()) return all->subspan(offset, bytes);
  source_.read_at(offset, {room, bytes});
  return {room, bytes};
}

const uint8_t* TiffBlockReader::load(const Block& block, uint32_t plane) {
  uint8_t* into = decoded_.get() + plane * plane_bytes_;
  const size_t bytes = block.rows * page_.row_bytes;
  const auto& [offset, stored_bytes] = extent(block, plane);
  if (stored_bytes == 0) {
    const auto& filler = page_.samples.filler;
    std::ranges::copy(filler, into);
    for (size_t done = filler.size(); done < bytes; done *= 2)
      std::copy_n(into, std::min(done, bytes - done), into + done);
    return into;
  }
  if (page_.route == Route::raw) return fetch(offset + block.chunk_row * page_.row_bytes, bytes, into).data();
  if (page_.route == Route::inflate) {
    inflate(block, plane, into);
  } else if (page_.route == Route::scanlines) {
    TiffFile& file = *files_[plane];
    file.decode([&] { return TIFFReadScanline(file.get(), into, block.image_row, plane) == 1; });
  } else {
    TiffFile& file = *files_[0];
    const auto decode = page_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    const auto wanted = static_cast<tmsize_t>(page_.tiled ? plane_bytes_ : bytes);
    file.decode(
        [&] { return decode(file.get(), plane * page_.chunks() + block.chunk, into, wanted) == wanted; });
  }
  return into;
}

void TiffBlockReader::inflate(const Block& block, uint32_t plane, uint8_t* into) {
  const auto& [offset, bytes] = extent(block, plane);
  if (!source_.in_memory() && compressed_.size() < bytes) compressed_.resize(bytes);
  const auto filled = inflate_whole(fetch(offset, bytes, compressed_.data()), {into, plane_bytes_});
  if (filled.value_or(0) < block.rows * page_.row_bytes) {
    throw FileError(fmt::format("TIFF data is damaged, at row {} of {}", block.image_row, page_.height));
  }
  if (page_.predictor == PREDICTOR_NONE) return;
  const StoredPixels& stored = page_.samples.stored;
  const size_t sample_bytes = stored.bits / 8;
  const size_t channels = page_.row_bytes / page_.chunk_width / sample_bytes;
  for (uint32_t y = 0; y < block.rows; ++y) {
    const std::span row(into + y * page_.row_bytes, page_.row_bytes);
    if (page_.predictor == PREDICTOR_HORIZONTAL) {
      undo_horizontal_predictor(row, sample_bytes, channels, page_.foreign_byte_order);
    } else {
      undo_float_predictor(row, sample_bytes, channels, scratch_);
    }
  }
}

void TiffBlockReader::unpack(const Block& block, BandWriter& out) {
  const StoredPixels& stored = page_.samples.stored;
  // Rows with nothing between them are one long row.
  const bool is_dense = block.columns == page_.chunk_width && block.columns % stored.whole_byte_pixels() == 0;
  const size_t pixels = size_t{block.columns} * (is_dense ? block.rows : 1);
  for (uint32_t y = 0; y < (is_dense ? 1 : block.rows); ++y) {
    if (page_.planes == 1) {
      stored.unpack(rows_[0], pixels, out);
    } else {
      unpack_planes(stored, rows_, pixels, out);
    }
    for (const uint8_t*& row : rows_) row += page_.row_bytes;
  }
}

}  // namespace histo
