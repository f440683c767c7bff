#pragma once

// Names are bytes. These turn them, and numbers, into text for each kind of reader.

#include <cstdint>
#include <string>
#include <string_view>

namespace histo {

bool is_utf8(std::string_view bytes);
// Bytes that are not UTF-8 become U+FFFD.
std::string as_utf8(std::string_view bytes);
std::string as_hex(std::string_view bytes);
// With its quotes.
std::string as_json_string(std::string_view bytes);
// JSON lets DEL, the C1 controls and those that turn the direction of text stand bare, and terminals act on
// them. This is for JSON that does not come from as_json_string.
std::string with_controls_escaped(std::string json);
// On one line, with every character that a terminal would act on spelled out.
std::string printable(std::string_view bytes);

// "1,234,567"
std::string with_commas(uint64_t number);
// "1 image", "1,200 images"
std::string count_of(uint64_t number, std::string_view noun);
// Whole numbers in full, others in the fewest digits that read back as the same double.
std::string exact_number(long double value);
// Whole numbers in full, others to about five digits.
std::string short_number(long double value);

}  // namespace histo
