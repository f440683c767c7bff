#include "render/chart/text.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "io/text.hpp"

namespace histo::chart {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

constexpr std::string_view kStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 1480px;
       margin: 0 auto; padding: 16px 24px 64px; overflow-wrap: break-word }
h1 { font-size: 26px } h2 { margin-top: 40px; border-bottom: 1px solid #d9dee3 } h3 { font-size: 16px }
a { color: #0b62b3 }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 12px 0; font-size: 14px }
th, td { padding: 3px 12px; text-align: left; border-bottom: 1px solid #e8ebee }
th { background: #f3f5f7 }
summary { cursor: pointer; margin: 6px 0 }
svg { max-width: 100%; height: auto }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.note { color: #5f6b76 }
.finding, .problem { padding: 8px 14px; border-left: 4px solid #0072b2; background: #eef6fb }
.problem { border-color: #d55e00; background: #fdf1e9 }
.charts { display: flex; flex-wrap: wrap; gap: 16px; align-items: flex-start }
)";

std::string three_digits(double value) {
  return std::abs(value) >= 999.5 && std::abs(value) < 1e6 ? fmt::format("{:.0f}", value)
                                                           : fmt::format("{:.3g}", value);
}

// Each of `suffixes` stands for `step` times the one before.
std::string scaled(double value, double step, std::span<const std::string_view> suffixes) {
  size_t index = 0;
  for (; index + 1 < suffixes.size() && std::abs(value) >= step - 0.5; ++index) value /= step;
  return three_digits(value).append(suffixes[index]);
}

}  // namespace

std::string escape(std::string_view text) {
  const std::string valid = as_utf8(text);
  std::string escaped;
  for (std::string_view rest = valid; !rest.empty(); rest.remove_prefix(1)) {
    const char c = rest.front();
    if (c == '&') {
      escaped += "&amp;";
    } else if (c == '<') {
      escaped += "&lt;";
    } else if (c == '>') {
      escaped += "&gt;";
    } else if (c == '"') {
      escaped += "&quot;";
    } else if (c == '\'') {
      escaped += "&#39;";
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      escaped += kReplacement;
    } else if (rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF")) {
      escaped += kReplacement;
      rest.remove_prefix(2);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string quantity(double value, Unit unit) {
  static constexpr std::array<std::string_view, 5> kBytes{" B", " KiB", " MiB", " GiB", " TiB"};
  static constexpr std::array<std::string_view, 4> kSeconds{" ns", " µs", " ms", " s"};
  static constexpr std::array<std::string_view, 5> kNumbers{"", "k", "M", "G", "T"};
  if (unit == Unit::bytes) return scaled(value, 1024, kBytes);
  if (unit == Unit::seconds) return value == 0 ? "0 s" : scaled(value * 1e9, 1000, kSeconds);
  const bool plain = std::abs(value) < 1e4 || std::abs(value) >= 1e15;
  return plain ? three_digits(value) : scaled(value, 1000, kNumbers);
}

std::string html_page(std::string_view title, std::string_view body, std::string_view extra_css) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{}</title>
<style>{}{}</style>
</head>
<body>
{}
</body>
</html>
)",
                     escape(title), kStyle, extra_css, body);
}

}  // namespace histo::chart
