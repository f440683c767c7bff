#include "io/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace histo {
namespace {

// The length of the control or direction-changing character that starts the text, or 0.
size_t control_length(std::string_view utf8) {
  const auto within = [utf8](std::string_view first, std::string_view last) {
    const std::string_view character = utf8.substr(0, first.size());
    return character >= first && character <= last;
  };
  if (static_cast<uint8_t>(utf8.front()) < ' ' || utf8.front() == '\x7F') return 1;
  if (within("\xC2\x80", "\xC2\x9F") || utf8.starts_with("\xD8\x9C")) return 2;
  if (within("\xE2\x80\x8E", "\xE2\x80\x8F")) return 3;
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  return within("\xE2\x80\xA8", "\xE2\x80\xAE") || within("\xE2\x81\xA6", "\xE2\x81\xA9") ? 3 : 0;
}

uint32_t code_point_of(std::string_view character) {
  uint32_t code = static_cast<uint8_t>(character.front()) & (character.size() == 1 ? 0x7F : 0x1F);
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

bool is_whole(long double value) {
  return value >= -0x1p63L && value < 0x1p64L && value == std::floor(value);
}

bool is_ascii(std::string_view bytes) {
  uint8_t all = 0;
  for (const char byte : bytes) all |= static_cast<uint8_t>(byte);
  return all < 0x80;
}

}  // namespace

bool is_utf8(std::string_view bytes) { return is_ascii(bytes) || as_utf8(bytes) == bytes; }

std::string as_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) return std::string(bytes);
  return nlohmann::json::parse(as_json_string(bytes)).get<std::string>();
}

std::string as_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

std::string as_json_string(std::string_view bytes) {
  return with_controls_escaped(
      nlohmann::json(bytes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string with_controls_escaped(std::string json) {
  const auto is_plain = [](uint8_t byte) { return byte < 0x7F; };
  if (std::ranges::all_of(json, is_plain)) return json;
  std::string escaped;
  for (std::string_view rest = json; !rest.empty();) {
    const size_t length = is_plain(rest.front()) ? 0 : control_length(rest);
    if (length == 0) escaped += rest.front();
    if (length > 0) escaped += fmt::format("\\u{:04x}", code_point_of(rest.substr(0, length)));
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped;
}

std::string printable(std::string_view bytes) {
  const std::string valid = as_utf8(bytes);
  std::string text;
  for (std::string_view rest = valid; !rest.empty();) {
    const size_t length = control_length(rest);
    if (length == 0) text += rest.front();
    for (size_t i = 0; i < length; ++i) text += "\\x" + as_hex(rest.substr(i, 1));
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string with_commas(uint64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string count_of(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string exact_number(long double value) {
  if (!is_whole(value)) return fmt::to_string(static_cast<double>(value));
  return value < 0 ? fmt::to_string(static_cast<int64_t>(value))
                   : fmt::to_string(static_cast<uint64_t>(value));
}

std::string short_number(long double value) {
  if (is_whole(value)) return exact_number(value);
  const auto number = static_cast<double>(value);
  return std::abs(number) >= 1 && std::abs(number) < 1e12 ? fmt::format("{:.2f}", number)
                                                          : fmt::format("{:.4g}", number);
}

}  // namespace histo
