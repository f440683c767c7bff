#pragma once

// What histo's own JPEG decoders have in common. docs/gpu-jpeg.md and docs/cpu-jpeg.md explain them.

#include "count/gpu/spec.hpp"

namespace histo::jpeg {

// The ways in which an image is shared out among teams.
enum Split : uint8_t { kImages, kTiles, kChunks, kScanGroups, kBlockGroups };

constexpr uint32_t kMaxComponents = 3;
constexpr uint32_t kMaxBlocksInMcu = 10;
constexpr uint32_t kBlockSide = 8;
constexpr uint32_t kBlockSize = kBlockSide * kBlockSide;
// Beyond this, libjpeg-turbo's own variants of the transform disagree.
constexpr int32_t kMaxCoefficient = 16383;

struct Component {
  uint32_t mcu_columns;  // its blocks in one MCU
  uint32_t mcu_rows;
  uint32_t first_in_mcu;
  uint32_t blocks_across;  // that are decoded; MCUs may have more
  uint32_t blocks_down;
  ScratchArray<uint8_t> plane;
  uint32_t pitch;
  uint16_t quantisers[kBlockSize];  // in zigzag order

  HISTO_SHARED uint32_t blocks() const { return blocks_across * blocks_down; }
  HISTO_SHARED uint8_t* corner_of(uint32_t x, uint32_t y, const Memory& memory) const {
    return plane.in(memory) + (size_t{y} * pitch + x) * kBlockSide;
  }
};

struct Frame {
  uint32_t width;
  uint32_t height;
  uint32_t component_count;  // 1 or 3
  bool is_ycbcr;
  uint32_t chroma_width;  // of one sample, in pixels
  uint32_t chroma_height;
  uint32_t mcus_across;
  uint32_t mcus_down;
  uint32_t blocks_in_mcu;
  Component components[kMaxComponents];

  HISTO_SHARED uint32_t blocks() const { return mcus_across * mcus_down * blocks_in_mcu; }
};

// The place in zigzag order of the coefficient at a row and a column.
HISTO_SHARED constexpr uint32_t zigzag_of(uint32_t row, uint32_t column) {
  const bool is_late = row + column >= kBlockSide;
  if (is_late) {  // the second half mirrors the first
    row = kBlockSide - 1 - row;
    column = kBlockSide - 1 - column;
  }
  const uint32_t diagonal = row + column;
  const uint32_t place = diagonal * (diagonal + 1) / 2 + (diagonal % 2 != 0 ? row : column);
  return is_late ? kBlockSize - 1 - place : place;
}

HISTO_SHARED bool is_in_range(int32_t coefficient) {
  return coefficient >= -kMaxCoefficient && coefficient <= kMaxCoefficient;
}

}  // namespace histo::jpeg
