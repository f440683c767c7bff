#include "io/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <map>
#include <memory>
#include <utility>

#include "core/error.hpp"
#include "io/open_file.hpp"
#include "io/text.hpp"

namespace histo {
namespace {

constexpr size_t kCsvSampleBytes = 64 << 10;
constexpr size_t kMostCsvBytes = size_t{4} << 30;
constexpr std::string_view kNotUtf8 = "this is not UTF-8 text: save the table as \"CSV UTF-8\"";

[[noreturn]] void refuse_line(const std::string& name, uint64_t line, std::string_view problem) {
  throw UsageError(fmt::format("{}, line {}: {}", name, line, problem));
}

bool is_cell_text(std::string_view cell) {
  return cell.find('\0') == std::string_view::npos && is_utf8(cell);
}

std::string_view without_padding(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (size_t before = 0; before != cell.size();) {
    before = cell.size();
    if (cell.starts_with(' ')) cell.remove_prefix(1);
    if (cell.ends_with(' ')) cell.remove_suffix(1);
    if (cell.starts_with(kNoBreakSpace)) cell.remove_prefix(2);
    if (cell.ends_with(kNoBreakSpace)) cell.remove_suffix(2);
  }
  return cell;
}

}  // namespace

// Fills a table from libcsv's calls.
class CsvTable::Parser {
 public:
  Parser(CsvTable& table, char separator) : table_(table) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, kCsvSampleBytes);
  }
  ~Parser() { csv_free(&parser_); }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  // Whether the quotes were sound. If not, the table has the rows before row_line().
  bool parse(std::string_view text) {
    const bool is_sound =
        csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) == text.size() &&
        csv_fini(&parser_, on_cell, on_row, this) == 0;
    if (thrown_) std::rethrow_exception(thrown_);
    return is_sound;
  }
  uint64_t row_line() const { return row_line_; }

 private:
  static void on_cell(void* text, size_t size, void* parser) {
    guarded(parser, [&](Parser& self) { self.add_cell({static_cast<const char*>(text), size}); });
  }
  static void on_row(int ending, void* parser) {
    guarded(parser, [&](Parser& self) { self.end_row(ending); });
  }
  // Nothing may be thrown through C.
  static void guarded(void* parser, const auto& step) {
    Parser& self = *static_cast<Parser*>(parser);
    try {
      if (!self.thrown_) step(self);
    } catch (...) {
      self.thrown_ = std::current_exception();
    }
  }

  void add_cell(std::string_view cell) {
    line_ += std::ranges::count(cell, '\n');
    follows_return_ = false;
    cell = without_padding(cell);
    table_.cells_ += cell;
    table_.starts_.push_back(table_.cells_.size());
    if (!cell.empty()) width_ = table_.starts_.size() - 1 - first_cell_;
  }

  void end_row(int ending) {
    if (width_ > 0) table_.rows_.push_back({row_line_, first_cell_, width_});
    first_cell_ += std::exchange(width_, 0);
    table_.starts_.resize(first_cell_ + 1);
    if (ending != '\n' || !follows_return_) ++line_;
    follows_return_ = ending == '\r';
    row_line_ = line_;
  }

  CsvTable& table_;
  csv_parser parser_{};
  std::exception_ptr thrown_;
  uint64_t line_ = 1;
  uint64_t row_line_ = 1;
  size_t first_cell_ = 0;
  size_t width_ = 0;
  bool follows_return_ = false;
};

CsvTable CsvTable::read(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw UsageError(fmt::format("{} cannot be opened: {}", path, system_reason()));
  std::string text;
  std::string piece(kCsvSampleBytes, '\0');
  while (const size_t got = std::fread(piece.data(), 1, piece.size(), file.get())) {
    text.append(piece, 0, got);
    if (text.find('\0', text.size() - got) != std::string::npos) break;
    if (text.size() > kMostCsvBytes) throw UsageError(path + " is over 4 GiB, which is too much for a table");
  }
  if (std::ferror(file.get())) throw UsageError(fmt::format("{} cannot be read: {}", path, system_reason()));
  return {path, text};
}

CsvTable::CsvTable(std::string name, std::string_view text) : name_(std::move(name)) {
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos)
    refuse_line(name_, 1 + std::ranges::count(text.substr(0, zero), '\n'), kNotUtf8);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Parser parser(*this, separator_of(text));
  if (!parser.parse(text)) {
    refuse_line(name_, parser.row_line(),
                "a quote is not closed, or stands inside a cell: put the whole cell in quotes, and write its "
                "own quotes twice");
  }
  if (!is_cell_text(cells_)) {
    for (size_t row = 0; row < rows(); ++row) {
      for (size_t column = 0; column < width(row); ++column)
        if (!is_cell_text(cell(row, column))) refuse(row, kNotUtf8);
    }
  }
  const auto first = std::ranges::find_if(rows_, [&](const Row& row) { return row.cells > 1; });
  if (first != rows_.end()) rows_.erase(rows_.begin(), first);
}

// The one that cuts the most rows into one number of cells.
char CsvTable::separator_of(std::string_view text) const {
  const auto rows_alike = [&](char separator) {
    CsvTable sample;
    Parser(sample, separator).parse(text.substr(0, kCsvSampleBytes));
    std::map<size_t, size_t> rows_of_width;
    size_t most = 0;
    for (const Row& row : sample.rows_)
      if (row.cells > 1) most = std::max(most, ++rows_of_width[row.cells]);
    return most;
  };
  const size_t commas = rows_alike(',');
  const size_t semicolons = rows_alike(';');
  if (const size_t tabs = rows_alike('\t'); tabs > 0 && tabs >= std::max(commas, semicolons)) return '\t';
  if (commas > 0 && commas == semicolons) {
    throw UsageError(name_ +
                     " has both commas and semicolons in its rows: put the cells that hold one in quotes");
  }
  return semicolons > commas ? ';' : ',';
}

std::string_view CsvTable::cell(size_t row, size_t column) const {
  if (column >= width(row)) return {};
  const size_t index = rows_[row].first_cell + column;
  return std::string_view(cells_).substr(starts_[index], starts_[index + 1] - starts_[index]);
}

void CsvTable::refuse(size_t row, std::string_view problem) const { refuse_line(name_, line(row), problem); }

}  // namespace histo
