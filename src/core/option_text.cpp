#include "core/option_text.hpp"

#include <algorithm>
#include <cmath>

#include "core/option_values.hpp"

namespace histo {
namespace {

const Option& option_named(std::string_view name, const std::string& text) {
  const auto option = std::ranges::find(option_table(), name, &Option::name);
  if (option == option_table().end()) throw UsageError("unknown option --" + std::string(name) + "=" + text);
  return *option;
}

[[noreturn]] void refuse(const Option& option, const std::string& text, const std::string& why) {
  throw UsageError("--" + std::string(option.name) + " " + text + ": " + why);
}

// The option's own check then says which numbers it takes.
long double number_or_nan(const std::string& text) { return number_in(text).value_or(NAN); }

}  // namespace

OptionValue parse_value(const Option& option, const std::string& text) {
  if (text.empty() || text.find('\0') != std::string::npos) throw UsageError("a value is needed");
  switch (option.kind) {
    case OptionKind::flag:
      return {.number = parse_switch(text) ? 1.0L : 0.0L};
    case OptionKind::whole:
      return {.number = number_or_nan(text)};
    case OptionKind::size:
      return {.number = static_cast<long double>(parse_size(text))};
    case OptionKind::numbers:
      return {.number = parse_number(text)};
    case OptionKind::range: {
      const ValueRange range = parse_range(text);
      return {.number = range.low, .second = range.high};
    }
    case OptionKind::share: {
      const auto [index, count] = parse_pair(text, '/', option.value_name);
      return {.number = number_or_nan(index), .second = number_or_nan(count)};
    }
    case OptionKind::text:
    case OptionKind::texts:
    case OptionKind::sides:
      break;
  }
  return {.text = text};
}

void set_option(const OptionTargets& targets, std::string_view name, const std::string& text) {
  const Option& option = option_named(name, text);
  try {
    option.set(targets, parse_value(option, text));
  } catch (const UsageError& error) {
    refuse(option, text, error.what());
  }
}

void set_option(const OptionTargets& targets, std::string_view name, std::span<const double> numbers) {
  std::string text;
  for (const double number : numbers) text += (text.empty() ? "" : ", ") + number_text(number);
  const Option& option = option_named(name, text);
  const bool is_pair = option.kind == OptionKind::range || option.kind == OptionKind::share;
  try {
    if (option.kind == OptionKind::text || option.kind == OptionKind::texts ||
        option.kind == OptionKind::sides || numbers.size() != (is_pair ? 2 : 1)) {
      throw UsageError(std::string("write it as ").append(option.value_name));
    }
    option.set(targets, {.number = numbers.front(), .second = numbers.back()});
  } catch (const UsageError& error) {
    refuse(option, text, error.what());
  }
}

OptionTexts option_texts(const CountOptions& options) {
  OptionTexts texts;
  for (const Option& option : option_table()) {
    if (!option.changes_counts()) continue;
    for (std::string& text : option.texts(options)) texts.emplace_back(option.name, std::move(text));
  }
  return texts;
}

CountOptions count_options_from(const OptionTexts& texts) {
  CountOptions options;
  for (const auto& [name, text] : texts) {
    if (const Option& option = option_named(name, text); !option.changes_counts()) {
      refuse(option, text, "it is no counting option");
    }
    set_option({.counting = &options}, name, text);
  }
  return options;
}

std::string typed_flags(const CountOptions& options) {
  std::string flags;
  for (const auto& [name, text] : option_texts(options)) {
    flags.append(flags.empty() ? "--" : " --").append(name);
    if (option_named(name, text).kind != OptionKind::flag) flags.append("=").append(text);
  }
  return flags;
}

}  // namespace histo
