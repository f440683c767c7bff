#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/pixel_sink.hpp"

namespace histo {

// Fills a sink's room row by row and commits it once, so that short rows cost no virtual calls.
class BandWriter {
 public:
  explicit BandWriter(PixelSink& sink) : sink_(sink), wants_places_(sink.wants_places()) {}

  // Says where the pixels that follow lie. Every decoder does, before its first.
  void place(const Region& region) {
    if (!wants_places_) return;
    flush();
    sink_.place(region);
  }

  std::span<uint8_t> room(size_t min_bytes) {
    if (room_.size() - used_ < min_bytes) {
      flush();
      room_ = sink_.reserve(min_bytes);
    }
    return room_.subspan(used_);
  }

  void advance(size_t bytes) { used_ += bytes; }

  // For a long run of finished pixels, which a sink may count where they are.
  void write(std::span<const uint8_t> pixels, size_t pixel_bytes) {
    flush();
    sink_.write(pixels, pixel_bytes);
  }

  // For one pixel that fills the whole region.
  void repeat(Bytes pixel, uint64_t times) {
    flush();
    sink_.repeat(pixel, times, {});
  }

  // Call it after the last row.
  void flush() {
    if (used_ > 0) sink_.commit(used_);
    room_ = {};
    used_ = 0;
  }

 private:
  PixelSink& sink_;
  bool wants_places_;
  std::span<uint8_t> room_;
  size_t used_ = 0;
};

}  // namespace histo
