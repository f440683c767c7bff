#include "codec/pnm/header.hpp"

#include <fmt/core.h>

#include <charconv>
#include <string>

#include "core/error.hpp"

namespace histo {
namespace {

using Coding = PnmHeader::Coding;

bool is_space(uint8_t byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

void skip_line(ByteReader& reader) {
  while (reader.remaining() > 0) {
    if (const uint8_t byte = reader.take_byte(); byte == '\n' || byte == '\r') return;
  }
}

// Takes the one space or comment that ends the word, too.
std::string read_word(ByteReader& reader) {
  constexpr size_t kLongestWord = 64;
  if (!find_pnm_word(reader)) throw FileError("PNM data ends early");
  std::string word;
  while (reader.remaining() > 0) {
    const uint8_t byte = reader.take_byte();
    if (byte == '#') skip_line(reader);
    if (byte == '#' || is_space(byte)) break;
    if (word.size() == kLongestWord) throw FileError("PNM data is damaged: a number is expected");
    word += static_cast<char>(byte);
  }
  return word;
}

template <typename Number = uint32_t>
Number read_number(ByteReader& reader) {
  const std::string word = read_word(reader);
  Number number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc{} || end != word.data() + word.size()) {
    throw FileError("PNM data is damaged: a number is expected");
  }
  return number;
}

void read_pam_fields(ByteReader& reader, PnmHeader& header) {
  for (std::string key; (key = read_word(reader)) != "ENDHDR";) {
    if (key == "WIDTH") {
      header.width = read_number(reader);
    } else if (key == "HEIGHT") {
      header.height = read_number(reader);
    } else if (key == "DEPTH") {
      header.channels = read_number(reader);
    } else if (key == "MAXVAL") {
      header.max_value = read_number(reader);
    } else if (key == "TUPLTYPE") {
      const std::string type = read_word(reader);
      header.cmyk = type == "CMYK";
      header.named_channels =
          type.starts_with("RGB") || type.starts_with("GRAYSCALE") || type.starts_with("BLACK");
    } else {
      throw FileError("the PAM header has an unknown field");
    }
  }
}

}  // namespace

uint32_t PnmHeader::sample_bits() const {
  if (coding == Coding::packed_bits) return 1;
  if (coding == Coding::floats) return 32;
  return max_value > 255 ? 16 : 8;
}

PnmHeader read_pnm_header(ByteReader& reader) {
  const uint8_t kind = reader.take(2)[1];
  PnmHeader header;
  if (kind == '7') {
    read_pam_fields(reader, header);
  } else {
    header.width = read_number(reader);
    header.height = read_number(reader);
    header.channels = kind == '3' || kind == '6' || kind == 'F' ? 3 : 1;
    if (kind == '1' || kind == '4') {
      header.coding = kind == '1' ? Coding::text_bits : Coding::packed_bits;
    } else if (kind == 'f' || kind == 'F') {
      header.coding = Coding::floats;
      header.little_endian = read_number<double>(reader) < 0;
    } else {
      header.coding = kind <= '3' ? Coding::text : Coding::binary;
      header.max_value = read_number(reader);
    }
  }
  if (header.width == 0 || header.height == 0 || header.channels == 0 || header.max_value == 0 ||
      header.max_value > UINT16_MAX) {
    throw FileError("the PNM header is invalid");
  }
  return header;
}

uint32_t read_pnm_sample(ByteReader& reader, const PnmHeader& header) {
  uint32_t sample = 0;
  if (header.coding == Coding::text_bits) {  // these need no space between them
    find_pnm_word(reader);
    sample = reader.take_byte() - '0';
  } else {
    sample = read_number(reader);
  }
  if (sample > header.max_value) {
    throw FileError(fmt::format("PNM data is damaged: a sample is over the maximum of {}", header.max_value));
  }
  return sample;
}

bool find_pnm_word(ByteReader& reader) {
  while (reader.remaining() > 0) {
    const uint8_t byte = reader.peek();
    if (byte == '#') {
      skip_line(reader);
    } else if (is_space(byte)) {
      reader.take_byte();
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace histo
