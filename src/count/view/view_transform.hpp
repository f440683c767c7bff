#pragma once

#include <functional>
#include <map>

#include "count/transform/transform.hpp"
#include "count/view/passes.hpp"

namespace histo {

// Resizes and crops each page. Pixels may come in any order, and go on row by row once their page is whole.
class ViewTransform : public Transform {
 public:
  struct Settings {
    const CountOptions& options;
    ViewStyle style;
    std::vector<uint8_t> padding;  // one pixel
    std::function<Size(uint32_t page)> size_of;
    // Called for each row, with the bytes that wait for the rest of their rows. It may throw.
    std::function<void(uint64_t)> watch;
  };

  ViewTransform(PixelFormat format, Settings settings, PixelSink& next)
      : Transform(format), settings_(std::move(settings)), next_(next) {}

  bool wants_places() const override { return true; }
  void place(const Region& region) override { cursor_ = RegionCursor(region); }
  void write(Bytes pixels, size_t /*pixel_bytes*/) override { write_masked(pixels, {}); }
  void write_masked(Bytes pixels, Bytes valid) override;

 private:
  // The part of a source row that the view needs.
  struct Row {
    std::vector<uint8_t> pixels;
    std::vector<uint8_t> valid;  // empty while all are
    uint32_t filled = 0;
  };

  struct Page {
    View view;
    uint32_t rows_left;
    std::unique_ptr<Passes> passes;
    std::unique_ptr<Passes> validity;  // from the first invalid sample on
    std::map<uint32_t, Row> unfinished;
  };

  Page& page_at(uint32_t number);
  void gather(Page& page, const Region& run, Bytes pixels, Bytes valid);
  void finish_row(Page& page, const Region& run, const uint8_t* pixels, const uint8_t* valid);
  void pass_on(Page& page, uint32_t number);

  const Settings settings_;
  PixelSink& next_;
  RegionCursor cursor_;
  std::map<uint32_t, Page> pages_;
  uint64_t unfinished_bytes_ = 0;
};

}  // namespace histo
