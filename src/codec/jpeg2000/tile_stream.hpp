#pragma once

#include <memory>
#include <vector>

#include "codec/format_decoder.hpp"
#include "codec/jpeg2000/header.hpp"

namespace histo {

struct Jpeg2000Tile {
  uint32_t index = 0;
  uint32_t bytes = 0;
  int32_t left = 0;
  int32_t top = 0;
  int32_t right = 0;
  int32_t bottom = 0;
};

// OpenJPEG, reading tiles in the file's order. Methods throw FileError.
class Jpeg2000TileStream {
 public:
  // The codestream is those pieces of the source, one after another. With `threads`, OpenJPEG shares each
  // tile among that many of its own, and a signal does not wait for it.
  Jpeg2000TileStream(const ByteSource& source, std::vector<Jpeg2000Header::Piece> pieces, unsigned threads,
                     const DecodeSettings& settings);
  ~Jpeg2000TileStream();

  bool next(Jpeg2000Tile& tile);
  // One component after another, each sample in 1, 2 or 4 bytes.
  Buffer decode(const Jpeg2000Tile& tile);

 private:
  class Library;

  std::shared_ptr<Library> library_;
  bool has_threads_;
  const DecodeSettings& settings_;
};

}  // namespace histo
