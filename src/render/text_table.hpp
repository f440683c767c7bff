#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace histo {

// Cells of plain text, which a terminal or a page lays out.
struct Table {
  enum class Align : uint8_t { left, right };
  struct Column {
    std::string heading;
    Align align = Align::right;
  };

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// Indented, aligned lines. Every cell is made printable.
std::string as_text(const Table& table);

}  // namespace histo
