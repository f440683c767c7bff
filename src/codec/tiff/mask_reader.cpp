#include "codec/tiff/mask_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codec/tiff/blocks.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

// How many of the mask's blocks are kept, so that none is decoded twice while the image's tiles go by.
Size kept_blocks(const TiffPage& page, Size tile) {
  if (tile == Size{page.chunk_width, page.chunk_height}) return {1, 1};
  const uint64_t all_rows = (page.height - 1) / page.block_height + 1;
  const uint64_t rows =
      tile.height == 0 ? 1 : std::min(all_rows, (uint64_t{tile.height} - 1) / page.block_height + 3);
  return {static_cast<uint32_t>(page.chunks_across()), static_cast<uint32_t>(rows)};
}

// Clears every `step`th flag whose sample is 0. The samples begin at number `first` and lie `stride` apart.
void clear_invalid(const uint8_t* row, uint32_t bits, size_t first, size_t stride, size_t count,
                   uint8_t* valid, size_t step) {
  if (bits == 8) {
    for (size_t i = 0; i < count; ++i) valid[i * step] &= row[first + i * stride] != 0 ? 1 : 0;
    return;
  }
  for (size_t i = 0, bit = first; i < count; ++i, bit += stride)
    valid[i * step] &= row[bit / 8] >> (7 - bit % 8);
}

// Most of a mask lies inside its valid area.
bool is_all_valid(const uint8_t* row, uint32_t bits, size_t first, size_t last) {
  const Bytes bytes(row + first * bits / 8, row + last * bits / 8 + 1);
  uint8_t least = 255;
  for (const uint8_t byte : bytes) least = std::min(least, byte);
  return least == 255 || (bits == 8 && least > 0);
}

class TiffMaskReader : public MaskReader {
 public:
  TiffMaskReader(const TiffMaskPages& mask, Size tile) : mask_(mask), tile_(tile) {}

  void apply(const Region& run, std::span<uint8_t> valid) override {
    const TiffPage* page = page_of(run);
    if (page == nullptr) return;
    const size_t channels = valid.size() / run.columns;
    try {
      if (page != page_) turn_to(*page);
      for (uint32_t done = 0; done < run.columns;) {
        const uint32_t column = run.column + done * run.column_step;
        const uint32_t first = column % page->chunk_width;
        const uint32_t count =
            std::min(run.columns - done, (page->chunk_width - first - 1) / run.column_step + 1);
        apply_in_block(block_at(run.row, column), {0, run.row, first, 1, count, 1, run.column_step},
                       &valid[done * channels], channels);
        done += count;
      }
    } catch (const FileError& error) {
      mask_.fail(error.what());
    }
  }

  bool hides(const Region& region) const override {
    const TiffPage* page = page_of(region);
    if (page == nullptr || page->samples.stored.format.channels > 1) return false;
    if (page->samples.filler != std::vector<uint8_t>{0}) return false;
    const uint64_t bottom = (region.row + region.rows - 1) / page->chunk_height;
    const uint64_t right = (region.column + region.columns - 1) / page->chunk_width;
    for (uint64_t y = region.row / page->chunk_height; y <= bottom; ++y) {
      for (uint64_t x = region.column / page->chunk_width; x <= right; ++x) {
        if (!page->is_hole(y * page->chunks_across() + x)) return false;
      }
    }
    return true;
  }

 private:
  struct Kept {
    uint64_t index = UINT64_MAX;
    uint32_t top = 0;
    Buffer room;
    std::vector<const uint8_t*> planes;
  };

  const TiffPage* page_of(const Region& region) const {
    return region.page < mask_.pages.size() && mask_.pages[region.page] ? &*mask_.pages[region.page]
                                                                        : nullptr;
  }

  void turn_to(const TiffPage& page) {
    page_ = &page;
    blocks_.emplace(mask_.source, page, files_, mask_.settings);
    kept_size_ = kept_blocks(page, tile_);
    kept_.clear();
    kept_.resize(size_t{kept_size_.width} * kept_size_.height);
  }

  const Kept& block_at(uint32_t row, uint32_t column) {
    const TiffPage& page = *page_;
    const uint64_t x = column / page.chunk_width;
    const uint64_t y = row / page.chunk_height;
    const uint64_t in_chunk = row % page.chunk_height / page.block_height;
    const uint64_t index = (y * page.chunks_across() + x) * page.blocks_per_chunk() + in_chunk;
    Kept& kept = kept_[(y * page.blocks_per_chunk() + in_chunk) % kept_size_.height * kept_size_.width +
                       x % kept_size_.width];
    if (kept.index == index) return kept;
    if (!kept.room) kept.room = make_buffer(page.plane_bytes() * page.planes);
    const TiffPage::Block block = page.block(index);
    blocks_->load(block, kept.room.get(), kept.planes);
    kept.index = index;
    kept.top = block.image_row;
    return kept;
  }

  // The run's column is counted from the block's left edge.
  void apply_in_block(const Kept& block, const Region& run, uint8_t* valid, size_t channels) const {
    const StoredPixels& stored = page_->samples.stored;
    const size_t row = (run.row - block.top) * page_->row_bytes;
    const uint32_t bands = stored.format.channels;
    const size_t last = run.column + size_t{run.columns - 1} * run.column_step;
    if (bands == 1 && is_all_valid(block.planes[0] + row, stored.bits, run.column, last)) return;
    const size_t interleaved = bands / page_->planes;
    for (uint32_t channel = 0; channel < channels; ++channel) {
      std::optional<uint32_t> band = bands == 1 ? 0 : channel;
      if (bands > 1 && !mask_.bands.empty()) band = mask_.bands[channel];
      if (!band) continue;
      clear_invalid(block.planes[*band / interleaved] + row, stored.bits,
                    run.column * interleaved + *band % interleaved, run.column_step * interleaved,
                    run.columns, valid + channel, channels);
    }
  }

  const TiffMaskPages& mask_;
  Size tile_;
  const TiffPage* page_ = nullptr;
  std::vector<std::unique_ptr<TiffFile>> files_;
  std::optional<TiffBlockReader> blocks_;
  Size kept_size_;
  std::vector<Kept> kept_;
};

}  // namespace

void TiffMaskPages::fail(std::string_view reason) const {
  throw FileError(
      fmt::format("{} cannot be used: {}; --keep-nodata counts the image without it", name, reason));
}

std::unique_ptr<MaskReader> read_tiff_mask(const TiffMaskPages& mask, Size tile) {
  return std::make_unique<TiffMaskReader>(mask, tile);
}

Amount mask_reader_memory(const TiffPage& page, Size tile) {
  const Size kept = kept_blocks(page, tile);
  const Amount block_bytes = static_cast<Amount>(page.row_bytes) * page.block_height * page.planes;
  return page.memory() + block_bytes * (Amount{1} * kept.width * kept.height - 1);
}

}  // namespace histo
