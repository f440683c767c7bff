#include "core/packed_bins.hpp"

#include <array>
#include <utility>

namespace histo {

char* put_histogram(char* out, const Histogram& histogram) {
  const auto put = [&out](uint64_t value) {
    if (value >= 1U << 14) {
      out = put_varint(out, value);
      return;
    }
    // Most values take one or two bytes, in no order that a branch could predict.
    const unsigned more = value >= 0x80 ? 1 : 0;
    out[0] = static_cast<char>(value | more << 7);
    out[1] = static_cast<char>(value >> 7);
    out += 1 + more;
  };
  out = put_varint(out, histogram.size());
  Bin before{kKeyBeforeFirst};
  for (const Bin bin : histogram) for_each_number_of(bin, std::exchange(before, bin), put);
  return out;
}

void append_varint(std::string& packed, uint64_t value) {
  std::array<char, kMostVarintBytes> bytes{};
  packed.append(bytes.data(), put_varint(bytes.data(), value));
}

uint64_t Unpacker::varint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && next_ != end_; shift += 7) {
    value |= uint64_t{*next_ & 0x7FU} << shift;
    if (*next_++ < 0x80) return value;
  }
  sound_ = false;
  return 0;
}

Histogram Unpacker::histogram(uint64_t keys) {
  const uint64_t size = varint();
  sound_ &= size <= static_cast<uint64_t>(end_ - next_);
  Histogram bins(sound_ ? size : 0);
  uint64_t key = 0;
  uint64_t count = 0;
  const uint8_t* at = next_;  // a copy that can stay in a register
  const auto number = [&]() -> uint64_t {
    if (end_ - at >= 2 && (at[0] & at[1] & 0x80) == 0) [[likely]] {
      const unsigned more = at[0] >> 7;
      const unsigned value = (at[0] & 0x7F) | (at[1] << 7 & (0 - more));
      at += 1 + more;
      return value;
    }
    next_ = at;
    const uint64_t value = varint();
    at = next_;
    return value;
  };
  for (Bin& bin : bins) {
    uint64_t code = number();
    if (code == kGapMark) {
      key += static_cast<uint32_t>(number());
      code = number();
      sound_ &= code != kGapMark;
    }
    count += unzigzag(code - 1);
    bin = {static_cast<uint32_t>(key++), count};
  }
  next_ = at;
  sound_ &= key <= keys;
  return bins;
}

std::string Unpacker::text() {
  const uint64_t size = varint();
  sound_ &= size <= static_cast<uint64_t>(end_ - next_);
  const uint8_t* start = std::exchange(next_, next_ + (sound_ ? size : 0));
  return {start, next_};
}

}  // namespace histo
