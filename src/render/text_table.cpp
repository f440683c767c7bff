#include "render/text_table.hpp"

#include <algorithm>

#include "io/text.hpp"

namespace histo {
namespace {

size_t characters_in(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](uint8_t byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string as_text(const Table& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const Table::Column& column : table.columns) lines[0].push_back(column.heading);
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  std::vector<size_t> widths(table.columns.size());
  for (auto& cells : lines) {
    for (size_t i = 0; i < cells.size(); ++i) {
      cells[i] = printable(cells[i]);
      widths.at(i) = std::max(widths[i], characters_in(cells[i]));
    }
  }
  std::string text;
  for (const auto& cells : lines) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t padding = widths[i] - characters_in(cells[i]);
      const size_t before = table.columns[i].align == Table::Align::right ? padding : 0;
      text.append(2 + before, ' ').append(cells[i]).append(padding - before, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace histo
