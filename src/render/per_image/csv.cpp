#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <map>
#include <system_error>

#include "core/statistics.hpp"
#include "io/text.hpp"
#include "render/per_image/per_image.hpp"

namespace histo {
namespace {

constexpr std::array<std::string_view, 6> kChannelColumns{"count", "ignored", "min", "max", "mean", "std"};

// `guard` goes before text that a spreadsheet would run as a formula.
std::string text_cell(std::string text, std::string_view guard) {
  if (text.find_first_of("=+-@ \t\r\n") == 0) text.insert(0, guard);
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

struct Row {
  PixelFormat format;
  std::string image_cells;
  std::vector<std::string> channel_cells;
};

Row row_of(const FileRecord& record, bool has_labels) {
  const ImageInfo& image = record.image;
  const std::string path = as_utf8(record.path);
  // A path that needs the guard is relative, so it names the same file.
  Row row{image.format,
          fmt::format("{},{},{},{},{},{}", text_cell(path, "./"), image.format.name(), image.width,
                      image.height, image.pages, path == record.path ? "" : as_hex(record.path))};
  for (const ChannelCounts& channel : record.channels) {
    const Statistics s = statistics_of(image.format, channel);
    row.channel_cells.push_back(s.count == 0
                                    ? fmt::format(",0,{},,,,", channel.ignored)
                                    : fmt::format(",{},{},{},{},{},{}", s.count, channel.ignored,
                                                  exact_number(s.min), exact_number(s.max), s.mean, s.std));
    if (has_labels) row.channel_cells.back() += ',' + text_cell(as_utf8(channel.labels.text()), "'");
  }
  return row;
}

// Each channel name that occurs gets its columns. The header is known only at the end, so rows wait in a
// temporary file and are padded as they are copied out.
class Csv : public PerImageFile {
 public:
  Csv(OutputFile& file, bool has_labels)
      : PerImageFile(file),
        has_labels_(has_labels),
        no_cells_(kChannelColumns.size() + (has_labels ? 1 : 0), ','),
        spool_(std::tmpfile()) {
    check(spool_ != nullptr);
  }

  std::function<void()> prepare(std::span<const FileRecord> records) override {
    std::vector<Row> rows;
    for (const FileRecord& record : records) {
      if (record.outcome == Outcome::counted) rows.push_back(row_of(record, has_labels_));
    }
    return [this, rows = std::move(rows)] {
      for (const Row& row : rows) spool(row);
    };
  }

  void finish() override {
    check(std::fseek(spool_.get(), 0, SEEK_SET) == 0);
    file_.write(header_ + '\n');
    std::string line;
    for (Frame frame; std::fread(&frame, sizeof frame, 1, spool_.get()) == 1;) {
      line.resize(frame.bytes);
      check(std::fread(line.data(), line.size(), 1, spool_.get()) == 1);
      file_.write(line.append((places_.size() - frame.channels) * no_cells_.size(), ',').append("\n"));
    }
    check(std::ferror(spool_.get()) == 0);
  }

 private:
  struct Frame {
    size_t bytes = 0;
    size_t channels = 0;
  };
  struct Close {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  static void check(bool fine) {
    if (!fine)
      throw Error("cannot write the CSV's temporary file: " + std::generic_category().message(errno));
  }

  size_t place_of(const std::string& channel) {
    const auto [entry, added] = places_.try_emplace(channel, places_.size());
    if (added) {
      for (const std::string_view column : kChannelColumns) header_ += fmt::format(",{}_{}", channel, column);
      if (has_labels_) header_ += fmt::format(",{}_label", channel);
    }
    return entry->second;
  }

  void spool(const Row& row) {
    std::vector<std::string_view> placed;
    for (uint32_t channel = 0; channel < row.channel_cells.size(); ++channel) {
      const size_t place = place_of(row.format.channel_name(channel));
      placed.resize(places_.size(), no_cells_);
      placed[place] = row.channel_cells[channel];
    }
    std::string line = row.image_cells;
    for (const std::string_view cells : placed) line += cells;
    const Frame frame{line.size(), placed.size()};
    check(std::fwrite(&frame, sizeof frame, 1, spool_.get()) == 1 &&
          std::fwrite(line.data(), line.size(), 1, spool_.get()) == 1);
  }

  const bool has_labels_;
  const std::string no_cells_;  // for a channel that an image lacks
  std::unique_ptr<std::FILE, Close> spool_;
  std::string header_ = "path,format,width,height,pages,path_hex";
  std::map<std::string, size_t> places_;
};

}  // namespace

std::unique_ptr<PerImageFile> open_per_image_csv(OutputFile& file, const CountOptions& options) {
  return std::make_unique<Csv>(file, options.color == ColorMode::channels);
}

}  // namespace histo
