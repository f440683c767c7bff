#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "codec/decoder.hpp"
#include "codec/limits.hpp"
#include "count/transform/overlay_reader.hpp"

namespace histo {

class Patch;

// An image that lies over another: its validity mask, or its labels. Each reader decodes the blocks that the
// other's pixels reach, and keeps them until those have passed. An overlay that has no blocks, or would have
// them decoded again and again, is decoded once and kept for all readers; a large one in a temporary file.
class Overlay {
 public:
  // How the pixels beneath come.
  struct Beneath {
    bool is_top_down = true;  // these two as FormatDecoder says
    Size tile;
    size_t parts = 1;
    bool has_channels_as_pages = false;
    // Its page, for each of those beneath. Empty if they go together in turn.
    std::vector<uint32_t> pages;
    // Readers that would need more share one whole copy.
    Amount spare_memory = HUGE_VAL;
  };
  // Turns the reason of the decoder's FileError into that of the image beneath.
  using Blame = std::function<std::string(std::string_view)>;

  // It may decode, and so wait for memory. Throws FileError.
  Overlay(std::shared_ptr<Decoder> decoder, Beneath beneath, Blame blame, const Limits& limits);
  ~Overlay();

  const Decoder& decoder() const { return *decoder_; }
  Amount reader_memory() const { return reader_memory_; }
  // One reader must then serve the whole image.
  bool is_sequential() const { return is_sequential_; }
  // Thread-safe. The overlay must outlive the reader.
  std::unique_ptr<OverlayReader> read() const;
  // The same, for a reader that goes through the pages row by row.
  std::unique_ptr<Overlay> by_rows(const Limits& limits) const;

 private:
  class Reader;

  // False if it is better kept whole.
  bool plan_to_stream(const Blocks& blocks, uint64_t most_memory);
  void decode_whole(uint64_t most_memory, const Limits& limits);

  const std::shared_ptr<Decoder> decoder_;
  const Beneath beneath_;
  const Blame blame_;
  std::unique_ptr<Patch> whole_;
  // While it streams:
  uint64_t kept_pixels_ = 0;
  Amount reader_memory_ = 0;
  bool is_sequential_ = false;
};

}  // namespace histo
