#include "store/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <limits>
#include <sstream>

#include "core/error.hpp"
#include "io/text.hpp"

namespace histo {
namespace {

constexpr std::array<std::string_view, 4> kColorNames{"native", "rgb", "gray", "index"};

std::string_view name_of(ColorMode color) { return kColorNames.at(static_cast<size_t>(color)); }

std::string values_text(const std::vector<long double>& values) {
  std::ostringstream text;
  text << std::setprecision(std::numeric_limits<long double>::max_digits10);
  for (const long double value : values) text << (text.tellp() > 0 ? " " : "") << value;
  return text.str();
}

std::vector<long double> values_in(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::vector<long double> values;
  for (long double value = 0; words >> value;) values.push_back(value);
  return values;
}

}  // namespace

Limits wider_of(const Limits& a, const Limits& b) {
  return {std::max(a.image_memory, b.image_memory), std::max(a.pixels, b.pixels), std::max(a.bands, b.bands)};
}

std::string as_flags(const CountOptions& options) {
  std::string flags = fmt::format("--color={}", name_of(options.color));
  for (const long double value : options.ignore) flags += " --ignore=" + exact_number(value);
  if (options.keep_nodata) flags += " --keep-nodata";
  if (options.bins) flags += fmt::format(" --bins={}", *options.bins);
  if (options.range) flags += fmt::format(" --range={}:{}", options.range->low, options.range->high);
  return flags;
}

StoreSettings read_settings(sql::Database& database) {
  sql::Statement row(database,
                     "SELECT color, ignored, keep_nodata, bins, range_low, range_high, max_image_memory, "
                     "max_pixels, max_bands, shard_index, shard_count, directory, complete FROM settings");
  const auto* color = row.step() ? std::ranges::find(kColorNames, row.bytes(0)) : kColorNames.end();
  if (color == kColorNames.end()) throw Error(database.name() + " is damaged: its settings cannot be read");
  const auto narrow = [&](int column) { return static_cast<uint32_t>(row.integer(column)); };
  StoreSettings settings{
      .options = {static_cast<ColorMode>(color - kColorNames.begin()), values_in(row.bytes(1)),
                  narrow(2) != 0},
      .limits = {static_cast<uint64_t>(row.integer(6)), static_cast<uint64_t>(row.integer(7)), narrow(8)},
      .shard_index = narrow(9),
      .shard_count = narrow(10),
      .directory = std::string(row.bytes(11)),
      .complete = narrow(12) != 0};
  if (!row.is_null(3)) settings.options.bins = narrow(3);
  if (!row.is_null(4)) settings.options.range = {row.real(4), row.real(5)};
  return settings;
}

void write_settings(sql::Database& database, const StoreSettings& settings) {
  const CountOptions& options = settings.options;
  const auto end_of_range = [&](double ValueRange::*end) {
    return options.range ? std::optional((*options.range).*end) : std::nullopt;
  };
  database.execute("DELETE FROM settings");
  sql::Statement(database, "INSERT INTO settings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .run(name_of(options.color), std::string_view(values_text(options.ignore)), options.keep_nodata,
           options.bins, end_of_range(&ValueRange::low), end_of_range(&ValueRange::high),
           settings.limits.image_memory, settings.limits.pixels, settings.limits.bands, settings.shard_index,
           settings.shard_count, sql::Name{settings.directory}, settings.complete);
}

}  // namespace histo
