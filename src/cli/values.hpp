#pragma once

// The values of options, as people type them. Each function throws a UsageError that says what it takes.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "core/count_options.hpp"
#include "core/error.hpp"
#include "core/run_options.hpp"
#include "dataset/lister.hpp"

namespace histo::cli {

long double parse_number(const std::string& text);
// From `least` to `most`. `needed` says that in words.
double parse_between(const std::string& text, double least, double most, const std::string& needed);
uint64_t parse_whole(const std::string& text, uint64_t least, uint64_t most);
// "65536", "64K", "1.5GiB": every unit is a power of 1024.
uint64_t parse_size(const std::string& text);
ValueRange parse_range(const std::string& text);
Shard parse_shard(const std::string& text);
// Sets `device` and `gpus`.
void parse_device(const std::string& text, RunOptions& run);

template <typename Value>
Value parse_choice(std::string_view text, std::initializer_list<std::pair<std::string_view, Value>> choices) {
  std::string names;
  for (const auto& [name, value] : choices) {
    if (name == text) return value;
    names.append(names.empty() ? "" : ", ").append(name);
  }
  throw UsageError("choose one of " + names);
}

}  // namespace histo::cli
