#pragma once

// The values of options, as people type them. Each parser throws a UsageError that says what it takes.
// Nothing here depends on the locale.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/count_options.hpp"
#include "core/error.hpp"
#include "core/run_options.hpp"
#include "core/summary_options.hpp"

namespace histo {

// What strtold takes in the "C" locale, such as "+1", "1e3", "0x1p-2" and "nan", with nothing after it.
std::optional<long double> number_in(const std::string& text);
// The shortest text that reads back as the same value.
std::string number_text(long double value);
std::string number_text(double value);

// "true", "yes", "on" or "1" and their opposites, in either case.
bool parse_switch(const std::string& text);
long double parse_number(const std::string& text);
// From `least` to `most`. `needed` says that in words.
double parse_between(const std::string& text, double least, double most, const std::string& needed);
uint64_t parse_whole(const std::string& text, uint64_t least, uint64_t most);
// "65536", "64K", "1.5GiB": every unit is a power of 1024.
uint64_t parse_size(const std::string& text);
ValueRange parse_range(const std::string& text);
ValueRange parse_rising_range(const std::string& text, const std::string& otherwise);
// The two sides of `separator`. `form` shows how to write them.
std::pair<std::string, std::string> parse_pair(const std::string& text, char separator,
                                               std::string_view form);
// "224" or "640x480".
Sides parse_sides(const std::string& text);
// Percentages between commas.
std::set<Rank> parse_ranks(const std::string& text);
// In capitals: H and W, with or without C and a run of Ns.
std::string parse_axes(std::string text);
// Sets `device` and `gpus`.
void parse_device(const std::string& text, RunOptions& run);

// The same checks, for a value that is a number already.
uint64_t checked_whole(long double value, uint64_t least, uint64_t most);
uint64_t checked_size(long double bytes);

template <typename Value>
using Choices = std::initializer_list<std::pair<std::string_view, Value>>;

template <typename Value>
Value parse_choice(std::string_view text, Choices<Value> choices) {
  std::string names;
  for (const auto& [name, value] : choices) {
    if (name == text) return value;
    names.append(names.empty() ? "" : ", ").append(name);
  }
  throw UsageError("choose one of " + names);
}

}  // namespace histo
