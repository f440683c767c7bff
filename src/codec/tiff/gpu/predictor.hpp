#pragma once

// Stage 2: undoes a predictor in place, a thread for each sample of a pixel in each row. Samples keep the
// file's byte order, and the floating-point predictor's keep their planes of bytes.

#include "codec/tiff/gpu/job.hpp"

namespace histo::tiff {

struct UndoPredictor {
  static constexpr const char* kName = "kernel TIFF predictor";
  static constexpr Split kSplit = kPredictedRows;
  struct Shared {};

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& /*shared*/) const {
    if (job.head.target.is_rejected(memory)) return;
    team.each([&](uint32_t thread) {
      const uint32_t index = share * kTeamSize + thread;
      if (index >= job.predicted_rows()) return;
      const uint32_t sample = index % job.samples_in_pixel;
      const uint32_t y = index / job.samples_in_pixel % job.block_height;
      const uint32_t number = index / job.samples_in_pixel / job.block_height;
      const Block& block = job.block(memory, number);
      if (y >= block.rows) return;
      uint8_t* row = job.decoded_block(memory, number) + y * job.row_bytes();
      if (job.predictor == Predictor::floating_point) {
        accumulate<uint8_t>(job, row, sample, job.block_width * job.sample_bytes);
      } else if (job.sample_bytes == 1) {
        accumulate<uint8_t>(job, row, sample, block.columns);
      } else if (job.sample_bytes == 2) {
        accumulate<uint16_t>(job, row, sample, block.columns);
      } else {
        accumulate<uint32_t>(job, row, sample, block.columns);
      }
    });
  }

  template <typename Sample>
  HISTO_SHARED static void accumulate(const Job& job, uint8_t* row, uint32_t sample, uint32_t count) {
    // Loaded together: a load would otherwise wait for the store before it.
    constexpr uint32_t kRun = 8;
    Sample* samples = reinterpret_cast<Sample*>(row) + sample;
    const uint32_t step = job.samples_in_pixel;
    const bool swaps = job.swaps_bytes;
    Sample sum = 0;
    for (uint32_t x = 0; x < count; x += kRun) {
      Sample run[kRun];
      HISTO_UNROLL
      for (uint32_t i = 0; i < kRun; ++i) run[i] = x + i < count ? samples[(x + i) * step] : Sample{0};
      HISTO_UNROLL
      for (uint32_t i = 0; i < kRun; ++i) {
        sum += swaps ? swapped(run[i]) : run[i];
        if (x + i < count) samples[(x + i) * step] = swaps ? swapped(sum) : sum;
      }
    }
  }
};

}  // namespace histo::tiff
