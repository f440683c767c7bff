#pragma once

#include <cstdint>
#include <vector>

#include "codec/format_decoder.hpp"
#include "codec/tiff/file.hpp"
#include "codec/tiff/samples.hpp"

namespace histo {

// Where a page's pixels are, and how they are best read. A "chunk" is a strip or a tile. The unit of work is
// a "block": some rows of one chunk, in all planes.
struct TiffPage {
  enum class Route : uint8_t {
    raw,        // uncompressed: straight from the source, a few rows at a time
    inflate,    // deflate: libtiff would take a damaged stream that runs long without its checksum
    library,    // a chunk at a time through libtiff
    scanlines,  // a huge compressed strip, a row at a time through libtiff
  };

  struct Extent {
    uint64_t offset = 0;
    uint64_t bytes = 0;  // 0 for a chunk that a sparse file leaves out
  };

  struct Block {
    uint64_t chunk = 0;  // in the first plane
    uint32_t image_row = 0;
    uint32_t chunk_row = 0;
    uint32_t rows = 0;  // these two stop at the image's edges
    uint32_t columns = 0;
  };

  uint64_t directory = 0;
  uint32_t width = 0;
  uint32_t height = 0;
  TiffSamples samples;

  bool tiled = false;
  uint32_t chunk_width = 0;
  uint32_t chunk_height = 0;  // a strip's may reach past the image
  uint32_t planes = 1;
  uint64_t row_bytes = 0;       // of one chunk in one plane
  std::vector<Extent> extents;  // plane after plane

  Route route = Route::library;
  uint16_t predictor = PREDICTOR_NONE;  // the inflate route's to undo
  bool foreign_byte_order = false;
  uint32_t block_height = 0;

  // Reads the current directory. Throws FileError.
  static TiffPage read(const TiffFile& file, const DecodeSettings& settings);
  // Throws FileError unless the file holds every chunk.
  void read_extents(const TiffFile& file);
  // Makes an uncompressed page stand for `count` like it that follow one another in the file.
  void repeat(uint64_t count, uint64_t file_bytes);

  uint64_t chunks() const { return extents.size() / planes; }
  uint64_t blocks() const { return chunks() * blocks_per_chunk(); }
  Block block(uint64_t index) const;
  // What reading one block takes.
  double memory() const;

 private:
  uint64_t chunks_across() const;
  uint64_t chunks_per_image() const;
  uint64_t blocks_per_chunk() const;
  void choose_route(const TiffFile& file, uint64_t memory_limit);
};

}  // namespace histo
