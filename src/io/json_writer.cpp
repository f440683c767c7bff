#include "io/json_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/text.hpp"

namespace histo {
namespace {

constexpr size_t kMaxDigits = 20;
constexpr size_t kDrainBytes = size_t{1} << 18;

char* write_zeros(char* out, size_t zeros) {
  for (size_t i = 0; i < zeros; ++i) {
    out[2 * i] = '0';
    out[2 * i + 1] = ',';
  }
  return out + 2 * zeros;
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  open('"');
  text_.append(name).append("\":");
  return *this;
}

JsonWriter& JsonWriter::escaped_key(std::string_view bytes) {
  string(bytes);
  text_ += ':';
  after_value_ = false;
  return *this;
}

void JsonWriter::string(std::string_view bytes) { raw(as_json_string(bytes)); }

void JsonWriter::integer(uint64_t value) { raw(std::to_string(value)); }

void JsonWriter::number(long double value) {
  raw(std::isfinite(static_cast<double>(value)) ? exact_number(value) : "null");
}

void JsonWriter::real(double value) {
  if (!std::isfinite(value)) return null();
  if (value == std::floor(value)) {
    const std::string whole = exact_number(value);
    return raw(whole.find('e') == std::string::npos ? whole + ".0" : whole);
  }
  std::array<char, 32> digits{};
  raw({digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value)});
}

void JsonWriter::raw(std::string_view json) {
  if (after_value_) text_ += ',';
  text_ += json;
  after_value_ = true;
}

void JsonWriter::dense(const Histogram& histogram, size_t bins) {
  open('[');
  const size_t start = text_.size();
  text_.resize(start + 2 * bins + kMaxDigits * histogram.size());
  char* out = &text_[start];
  size_t next = 0;
  for (const Bin& bin : histogram) {
    out = write_zeros(out, bin.key - next);
    out = std::to_chars(out, out + kMaxDigits, bin.count).ptr;
    *out++ = ',';
    next = bin.key + 1;
  }
  out = write_zeros(out, bins - next);
  text_.resize(out - 1 - text_.data());
  close(']');
}

void JsonWriter::path(std::string_view name, std::string_view bytes) {
  key(name).string(bytes);
  if (!is_utf8(bytes)) key(std::string(name) + "_hex").string(as_hex(bytes));
}

void JsonWriter::end_line() {
  text_ += '\n';
  after_value_ = false;
  drain_from(0);
}

void JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  after_value_ = false;
}

void JsonWriter::close(char bracket) {
  text_ += bracket;
  after_value_ = true;
  drain_from(kDrainBytes);
}

void JsonWriter::drain_from(size_t bytes) {
  if (!drain_ || text_.size() < bytes) return;
  drain_(text_);
  text_.clear();
}

}  // namespace histo
