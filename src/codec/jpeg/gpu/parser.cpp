#include "codec/jpeg/gpu/parser.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

#include "codec/jpeg/gpu/standard_codes.hpp"

namespace histo::jpeg {
namespace {

enum Marker : uint8_t {
  kBaseline = 0xC0,
  kExtendedSequential = 0xC1,
  kHuffmanTables = 0xC4,
  kStartOfImage = 0xD8,
  kStartOfScan = 0xDA,
  kQuantisationTables = 0xDB,
  kRestartInterval = 0xDD,
  kJfif = 0xE0,
  kAdobe = 0xEE,
  kLastApplication = 0xEF,
  kComment = 0xFE,
};

constexpr uint32_t kMaxSide = 65500;  // libjpeg-turbo's limit
constexpr uint32_t kTableIds = 4;
constexpr uint32_t kFrameHeaderBytes = 6;

uint32_t read_u16(Bytes bytes, size_t at) { return uint32_t{bytes[at]} << 8 | bytes[at + 1]; }

bool starts_with(Bytes bytes, std::string_view text) {
  return bytes.size() >= text.size() && std::equal(text.begin(), text.end(), bytes.begin());
}

// `table` is the number of words of each length, then the symbols.
bool build_code(Bytes table, bool is_dc, HuffmanCode& code) {
  const Bytes symbols = table.subspan(kMaxCodeBits);
  if (is_dc && std::ranges::any_of(symbols, [](uint8_t size) { return size > 15; })) return false;
  std::ranges::copy(symbols, code.symbols);
  code.is_dc = is_dc;
  uint32_t word = 0;
  uint32_t symbol = 0;
  for (uint32_t bits = 1; bits <= kMaxCodeBits; ++bits, word *= 2) {
    code.symbol_shift[bits - 1] = static_cast<uint8_t>(symbol - word);
    word += table[bits - 1];
    symbol += table[bits - 1];
    // No word may be all ones, which is also what tells padding from data.
    if (word >= 1U << bits) return false;
    code.limit[bits - 1] = static_cast<uint16_t>(word << (kMaxCodeBits - bits));
  }
  return true;
}

// Each step returns whether the file is still one to take.
class Parser {
 public:
  bool parse(Bytes file, Frame& frame) {
    if (file.size() < 2 || file[0] != 0xFF || file[1] != kStartOfImage) return false;
    read_huffman_tables(standard_huffman_segment());
    for (size_t at = 2; at + 4 <= file.size() && file[at] == 0xFF;) {
      const uint8_t marker = file[at + 1];
      if (marker == 0xFF) {  // a fill byte
        ++at;
        continue;
      }
      const size_t length = read_u16(file, at + 2);
      if (length < 2 || at + 2 + length > file.size()) return false;
      const Bytes body = file.subspan(at + 4, length - 2);
      at += 2 + length;
      if (marker == kStartOfScan) {
        frame.scan_offset = static_cast<uint32_t>(at);
        return read_geometry(frame) && read_color_space(frame) && read_scan(body, frame);
      }
      if (!read_segment(marker, body)) return false;
    }
    return false;
  }

 private:
  bool read_segment(uint8_t marker, Bytes body) {
    switch (marker) {
      case kBaseline:
      case kExtendedSequential:
        if (!frame_header_.empty()) return false;
        frame_header_ = body;
        return body.size() > kFrameHeaderBytes;
      case kHuffmanTables:
        return read_huffman_tables(body);
      case kQuantisationTables:
        return read_quantisation_tables(body);
      case kRestartInterval:
        if (body.size() != 2) return false;
        restart_interval_ = read_u16(body, 0);
        return true;
      case kJfif:
        if (body.size() < 14 || !starts_with(body, {"JFIF\0", 5})) return true;
        has_jfif_ = true;
        return body[5] == 1;  // the major version
      case kAdobe:
        if (body.size() >= 12 && starts_with(body, "Adobe")) adobe_transform_ = body[11];
        return true;
      default:
        return (marker > kJfif && marker <= kLastApplication) || marker == kComment;
    }
  }

  bool read_huffman_tables(Bytes body) {
    while (body.size() > kMaxCodeBits) {
      const uint32_t kind = body[0] >> 4;
      const uint32_t id = body[0] & 15U;
      const size_t symbols = std::accumulate(body.begin() + 1, body.begin() + 1 + kMaxCodeBits, size_t{0});
      if (kind > 1 || id >= kTableIds || symbols > 256 || 1 + kMaxCodeBits + symbols > body.size())
        return false;
      huffman_tables_[kind * kTableIds + id] = body.subspan(1, kMaxCodeBits + symbols);
      body = body.subspan(1 + kMaxCodeBits + symbols);
    }
    return body.empty();
  }

  bool read_quantisation_tables(Bytes body) {
    while (!body.empty()) {
      const uint32_t precision = body[0] >> 4;
      const uint32_t id = body[0] & 15U;
      const size_t bytes = size_t{kBlockSize} << precision;
      if (precision > 1 || id >= kTableIds || 1 + bytes > body.size()) return false;
      quantisation_tables_[id] = body.subspan(1, bytes);
      body = body.subspan(1 + bytes);
    }
    return true;
  }

  // Its id, sampling factors and quantisation table.
  Bytes component_header(uint32_t c) const { return frame_header_.subspan(kFrameHeaderBytes + 3 * c, 3); }

  bool read_geometry(Frame& frame) const {
    if (frame_header_.empty() || frame_header_[0] != 8) return false;
    frame.height = read_u16(frame_header_, 1);
    frame.width = read_u16(frame_header_, 3);
    frame.component_count = frame_header_[5];
    if (frame.width - 1 >= kMaxSide || frame.height - 1 >= kMaxSide) return false;
    if (frame.component_count != 1 && frame.component_count != 3) return false;
    if (frame_header_.size() != kFrameHeaderBytes + 3 * frame.component_count) return false;

    for (uint32_t c = 0; c < frame.component_count; ++c) {
      const uint32_t columns = component_header(c)[1] >> 4;
      const uint32_t rows = component_header(c)[1] & 15U;
      if (columns - 1 >= 4 || rows - 1 >= 4) return false;
      Component& component = frame.components[c];
      component.mcu_columns = frame.component_count == 1 ? 1 : columns;
      component.mcu_rows = frame.component_count == 1 ? 1 : rows;
      component.first_in_mcu = frame.blocks_in_mcu;
      frame.blocks_in_mcu += component.mcu_columns * component.mcu_rows;
      if (!read_quantisers(component_header(c)[2], component)) return false;
    }
    frame.mcus_across = divide_up(frame.width, frame.components[0].mcu_columns * kBlockSide);
    frame.mcus_down = divide_up(frame.height, frame.components[0].mcu_rows * kBlockSide);
    frame.blocks_in_interval =
        restart_interval_ != 0 ? restart_interval_ * frame.blocks_in_mcu : frame.blocks();
    return frame.blocks_in_mcu <= kMaxBlocksInMcu && (frame.component_count == 1 || read_subsampling(frame));
  }

  static bool read_subsampling(Frame& frame) {
    const auto& [luma, blue, red] = frame.components;
    frame.chroma_half_width = luma.mcu_columns == 2 * blue.mcu_columns;
    frame.chroma_half_height = luma.mcu_rows == 2 * blue.mcu_rows;
    return blue.mcu_columns == red.mcu_columns && blue.mcu_rows == red.mcu_rows &&
           (frame.chroma_half_width || luma.mcu_columns == blue.mcu_columns) &&
           (frame.chroma_half_height || luma.mcu_rows == blue.mcu_rows);
  }

  bool read_quantisers(uint32_t id, Component& component) const {
    if (id >= kTableIds || quantisation_tables_[id].empty()) return false;
    const Bytes table = quantisation_tables_[id];
    for (size_t k = 0; k < kBlockSize; ++k) {
      component.quantisers[k] = table.size() == kBlockSize ? table[k] : read_u16(table, 2 * k);
    }
    // A zero would hide a coefficient from the range checks.
    return std::ranges::count(component.quantisers, 0) == 0;
  }

  bool read_color_space(Frame& frame) const {
    if (frame.component_count == 1) return true;
    const std::array ids{component_header(0)[0], component_header(1)[0], component_header(2)[0]};
    if (ids[0] == ids[1] || ids[0] == ids[2] || ids[1] == ids[2]) return false;
    frame.is_ycbcr = has_jfif_ || (adobe_transform_ ? *adobe_transform_ != 0 : !starts_with(ids, "RGB"));
    return has_jfif_ || adobe_transform_.value_or(0) <= 1;
  }

  bool read_scan(Bytes body, Frame& frame) {
    if (body.size() != 4 + 2 * frame.component_count || body[0] != frame.component_count) return false;
    constexpr std::array<uint8_t, 3> kAllCoefficientsAtOnce{0, 63, 0};
    if (!std::ranges::equal(body.last(3), kAllCoefficientsAtOnce)) return false;
    for (uint32_t c = 0; c < frame.component_count; ++c) {
      if (body[1 + 2 * c] != component_header(c)[0]) return false;
      const auto dc_code = use_code(true, body[2 + 2 * c] >> 4, frame);
      const auto ac_code = use_code(false, body[2 + 2 * c] & 15U, frame);
      if (!dc_code || !ac_code) return false;
      Component& component = frame.components[c];
      component.ac_code = *ac_code;
      for (uint32_t i = 0; i < component.mcu_columns * component.mcu_rows; ++i) {
        frame.component_of.set(component.first_in_mcu + i, c);
        frame.dc_code_of.set(component.first_in_mcu + i, *dc_code);
        frame.ac_code_of.set(component.first_in_mcu + i, *ac_code);
      }
    }
    return true;
  }

  // Gives the table's index in `frame.codes`. Equal tables have one.
  std::optional<uint32_t> use_code(bool is_dc, uint32_t id, Frame& frame) {
    if (id >= kTableIds) return std::nullopt;
    const Bytes table = huffman_tables_[is_dc ? id : kTableIds + id];
    for (uint32_t code = 0; code < frame.code_count; ++code) {
      if (frame.codes[code].is_dc == is_dc && std::ranges::equal(table_of_code_[code], table)) return code;
    }
    if (table.empty() || !build_code(table, is_dc, frame.codes[frame.code_count])) return std::nullopt;
    table_of_code_[frame.code_count] = table;
    return frame.code_count++;
  }

  Bytes frame_header_;
  std::array<Bytes, kTableIds> quantisation_tables_;
  std::array<Bytes, 2 * kTableIds> huffman_tables_;  // DC, then AC
  std::array<Bytes, kMaxCodes> table_of_code_;
  uint32_t restart_interval_ = 0;
  bool has_jfif_ = false;
  std::optional<uint8_t> adobe_transform_;
};

}  // namespace

std::optional<Frame> parse_frame(Bytes file) {
  Frame frame{};
  if (file.size() > kMaxFileBytes || !Parser().parse(file, frame)) return std::nullopt;
  // A block takes two bits at least, so a short file cannot claim much memory.
  if (frame.blocks() / 4 > file.size() - frame.scan_offset) return std::nullopt;
  return frame;
}

PixelFormat counted_format(const Frame& frame, ColorMode color) {
  const bool is_gray = color == ColorMode::gray || (color == ColorMode::native && frame.component_count == 1);
  return PixelFormat::of(is_gray ? ColorModel::gray : ColorModel::rgb, SampleType::u8);
}

}  // namespace histo::jpeg
