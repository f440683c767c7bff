#pragma once

#include <cstdint>

#include "io/byte_reader.hpp"

namespace histo {

// The header of a PBM, PGM, PPM, PAM or PFM file.
struct PnmHeader {
  enum class Coding : uint8_t { text_bits, text, packed_bits, binary, floats };

  Coding coding = Coding::binary;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t channels = 1;
  uint32_t max_value = 1;
  bool named_channels = true;  // gray or RGB, with or without alpha
  bool cmyk = false;
  bool little_endian = false;

  bool is_text() const { return coding <= Coding::text; }
  uint32_t sample_bits() const;
};

// Leaves the reader at the first sample. All three throw FileError.
PnmHeader read_pnm_header(ByteReader& reader);
// The next sample of a text file.
uint32_t read_pnm_sample(ByteReader& reader, const PnmHeader& header);
// Passes white space and comments. False if nothing else is left.
bool find_pnm_word(ByteReader& reader);

}  // namespace histo
