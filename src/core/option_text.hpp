#pragma once

// Options by name: setting them, and writing out those that change counts.

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/option_table.hpp"

namespace histo {

// `text` is as it would be typed. Throws a UsageError that says only what the option takes.
OptionValue parse_value(const Option& option, const std::string& text);

// Both throw a UsageError that names the option and the value.
void set_option(const OptionTargets& targets, std::string_view name, const std::string& text);
// Two numbers for a range or a share, and one for any other kind but text.
void set_option(const OptionTargets& targets, std::string_view name, std::span<const double> numbers);

// (name, text). A repeatable option comes once for each value, and an unset one not at all.
using OptionTexts = std::vector<std::pair<std::string, std::string>>;

OptionTexts option_texts(const CountOptions& options);
// Gives back exactly what option_texts() was given. Throws UsageError for a name that is no counting option
// (of this version), and for a text that its option does not take.
CountOptions count_options_from(const OptionTexts& texts);
// As they would be typed: "--color=native --ignore=255 --keep-nodata".
std::string typed_flags(const CountOptions& options);

}  // namespace histo
