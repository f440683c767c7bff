#pragma once

// Stage 2 for an image that is resized or cropped: undoes the filters, and leaves the pixels to the view.

#include "codec/png/gpu/unfilter.hpp"

namespace histo::png {

struct StoreImage {
  static constexpr const char* kName = "kernel PNG unfilter and store";
  static constexpr ViewSplit kSplit = kStoredPixels;
  using Shared = Handover;

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t /*share*/, const Memory& memory,
                               Shared& shared) const {
    // Its threads may reject the image, so all must have looked first.
    if (team.any(job.head.target.is_rejected(memory))) return;
    if (job.samples_in_pixel == 1) store_packed(team, job, memory, shared);
    if (job.samples_in_pixel == 2) store_bytes<2>(team, job, memory, shared);
    if (job.samples_in_pixel == 3) store_bytes<3>(team, job, memory, shared);
    if (job.samples_in_pixel == 4) store_bytes<4>(team, job, memory, shared);
  }

 private:
  template <typename Team>
  HISTO_SHARED static void store_packed(const Team& team, const Job& job, const Memory& memory,
                                        Shared& shared) {
    const ViewJob view = job.view();
    const uint32_t in_byte = 8 / job.bits;
    unfilter<1>(team, job, memory, shared, [&](const Piece& piece, uint32_t bytes, uint32_t row) {
      const uint32_t first = (job.row_bytes - bytes) * in_byte;
      for (uint32_t i = 0; i < kPieceBytes * in_byte && first + i < job.width; ++i) {
        const uint32_t value =
            (piece.byte(i / in_byte) << (i % in_byte * job.bits) & 0xFFU) >> (8 - job.bits);
        if (value >= job.map.colors) job.head.target.reject(memory);
        const uint8_t* color = job.map.palette[value];
        view.store(memory, first + i, row,
                   color[0] | color[1] << 8 | color[2] << 16 | uint32_t{color[3]} << 24);
      }
    });
  }

  template <uint32_t kSamples, typename Team>
  HISTO_SHARED static void store_bytes(const Team& team, const Job& job, const Memory& memory,
                                       Shared& shared) {
    const ViewJob view = job.view();
    const ChannelMap::Rule rule = job.map.rule;
    unfilter<kSamples>(team, job, memory, shared, [&](const Piece& piece, uint32_t bytes, uint32_t row) {
      const uint32_t first = (job.row_bytes - bytes) / kSamples;
      HISTO_UNROLL
      for (uint32_t i = 0; i < kPieceBytes; i += kSamples) {
        uint32_t pixel = 0;
        HISTO_UNROLL
        for (uint32_t s = 0; s < kSamples; ++s) pixel |= static_cast<uint32_t>(piece.byte(i + s)) << (8 * s);
        if (rule == ChannelMap::Rule::first) pixel = (pixel & 0xFFU) * 0x010101U;
        if (rule == ChannelMap::Rule::luma)
          pixel = luma_of(pixel & 0xFFU, pixel >> 8 & 0xFFU, pixel >> 16 & 0xFFU);
        view.store(memory, first + i / kSamples, row, pixel);
      }
    });
  }
};

}  // namespace histo::png
