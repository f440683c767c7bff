#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace histo::jpeg {

constexpr uint32_t kMaxComponents = 3;
constexpr uint32_t kMaxCodes = 2 * kMaxComponents;
constexpr uint32_t kMaxCodeBits = 16;
constexpr uint32_t kMaxBlocksInMcu = 10;
constexpr uint32_t kBlockSide = 8;
constexpr uint32_t kBlockSize = kBlockSide * kBlockSide;

// A canonical Huffman code. Index n of both arrays is for the code words of n + 1 bits.
struct HuffmanCode {
  uint16_t limit[kMaxCodeBits];        // 16 bits of input below this begin with a word this long or shorter
  uint8_t symbol_shift[kMaxCodeBits];  // added to a word, modulo 256, it gives the index of its symbol
  uint8_t symbols[256];
  bool is_dc;
};

struct Component {
  uint32_t mcu_columns;  // its blocks in one MCU
  uint32_t mcu_rows;
  uint32_t first_in_mcu;
  uint32_t ac_code;
  uint16_t quantisers[kBlockSize];  // in zigzag order
};

// A small number for each block of an MCU, in one register.
struct PerBlock {
  static constexpr uint32_t kBits = 3;

  uint32_t packed;

  HISTO_SHARED uint32_t operator[](uint32_t block) const { return packed >> (kBits * block) & 7U; }
  void set(uint32_t block, uint32_t value) { packed |= value << (kBits * block); }
};

// What the headers of a JPEG with one interleaved sequential scan say.
struct Frame {
  uint32_t width;
  uint32_t height;
  uint32_t component_count;  // 1 or 3
  bool is_ycbcr;
  bool chroma_half_width;
  bool chroma_half_height;
  uint32_t mcus_across;
  uint32_t mcus_down;
  uint32_t blocks_in_mcu;
  uint32_t blocks_in_interval;  // between restart markers; all blocks if there are none
  uint32_t scan_offset;         // of the entropy-coded data in the file
  PerBlock component_of;
  PerBlock dc_code_of;
  PerBlock ac_code_of;
  uint32_t code_count;
  Component components[kMaxComponents];
  HuffmanCode codes[kMaxCodes];

  // One DC code and one AC code serve several components.
  HISTO_SHARED bool blocks_look_alike() const { return code_count == 2 && component_count > 1; }
  HISTO_SHARED uint32_t blocks() const { return mcus_across * mcus_down * blocks_in_mcu; }
  HISTO_SHARED uint32_t intervals() const { return divide_up(blocks(), blocks_in_interval); }
  HISTO_SHARED uint32_t blocks_across(uint32_t c) const { return mcus_across * components[c].mcu_columns; }
  HISTO_SHARED uint32_t blocks_of(uint32_t c) const {
    return blocks_across(c) * mcus_down * components[c].mcu_rows;
  }
  // The bytes from one row of a component's plane to the next.
  HISTO_SHARED uint32_t pitch(uint32_t c) const { return blocks_across(c) * kBlockSide; }
};

}  // namespace histo::jpeg
