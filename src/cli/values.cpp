#include "cli/values.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <sstream>

namespace histo::cli {
namespace {

std::pair<std::string, std::string> split(const std::string& text, char separator, const std::string& form) {
  const size_t at = text.find(separator);
  if (at == std::string::npos) throw UsageError("write it as " + form);
  return {text.substr(0, at), text.substr(at + 1)};
}

std::optional<long double> number_in(const std::string& text) {
  char* end = nullptr;
  const long double value = std::strtold(text.c_str(), &end);
  if (text.empty() || *end != '\0') return std::nullopt;
  return value;
}

}  // namespace

long double parse_number(const std::string& text) {
  const std::optional<long double> value = number_in(text);
  if (!value) throw UsageError("one number is needed, such as 255 or -0.5");
  return *value;
}

double parse_between(const std::string& text, double least, double most, const std::string& needed) {
  const auto value = static_cast<double>(number_in(text).value_or(NAN));
  if (value >= least && value <= most) return value;
  throw UsageError(needed);
}

uint64_t parse_whole(const std::string& text, uint64_t least, uint64_t most) {
  const long double value = number_in(text).value_or(NAN);
  if (value != std::floor(value) || value < least || value > most) {
    throw UsageError("a whole number from " + std::to_string(least) + " to " + std::to_string(most) +
                     " is needed");
  }
  return static_cast<uint64_t>(value);
}

uint64_t parse_size(const std::string& text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit;
  for (const unsigned char c : text.substr(digits)) {
    if (c != ' ') unit += static_cast<char>(std::tolower(c));
  }
  int shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (digits > 0 && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib")) {
      const long double bytes = std::ldexp(parse_number(text.substr(0, digits)), shift);
      if (bytes >= 1 && bytes < 0x1p63L) return static_cast<uint64_t>(bytes);
    }
    shift += 10;
  }
  throw UsageError("a size is needed, such as 65536, 64M or 4GiB");
}

ValueRange parse_range(const std::string& text) {
  const auto [low, high] = split(text, ':', "LO:HI");
  // Read as doubles, so that the edges equal NumPy's: rounding twice could differ in the last bit.
  const auto as_double = [](const std::string& number) {
    parse_number(number);
    return std::strtod(number.c_str(), nullptr);
  };
  return {as_double(low), as_double(high)};
}

Shard parse_shard(const std::string& text) {
  const auto [index, count] = split(text, '/', "I/N");
  const auto shards = static_cast<uint32_t>(parse_whole(count, 1, UINT32_MAX));
  return {static_cast<uint32_t>(parse_whole(index, 0, shards - 1)), shards};
}

void parse_device(const std::string& text, RunOptions& run) {
  constexpr std::string_view kPrefix = "cuda:";
  run.gpus = {0};
  if (!text.starts_with(kPrefix)) {
    run.device = parse_choice<DeviceChoice>(
        text, {{"auto", DeviceChoice::automatic}, {"cpu", DeviceChoice::cpu}, {"cuda", DeviceChoice::cuda}});
    return;
  }
  run.device = DeviceChoice::cuda;
  run.gpus.clear();
  if (text == "cuda:all") return;
  std::istringstream numbers(text.substr(kPrefix.size()) + ',');
  for (std::string number; std::getline(numbers, number, ',');) {
    const auto gpu = static_cast<int>(parse_whole(number, 0, INT_MAX));
    if (std::ranges::count(run.gpus, gpu) > 0) throw UsageError("a GPU is named twice");
    run.gpus.push_back(gpu);
  }
}

}  // namespace histo::cli
