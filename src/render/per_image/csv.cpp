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

std::string path_cell(std::string path) {
  // A spreadsheet would run these as formulas. Such a path is relative, so "./" names the same file.
  if (path.find_first_of("=+-@ \t\r\n") == 0) path.insert(0, "./");
  if (path.find_first_of(",;\"\t\r\n") == std::string::npos) return path;
  std::string cell = "\"";
  for (const char c : path) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

struct Row {
  PixelFormat format;
  std::string image_cells;
  std::vector<std::string> channel_cells;
};

Row row_of(const FileRecord& record) {
  const ImageInfo& image = record.image;
  const std::string path = as_utf8(record.path);
  Row row{image.format,
          fmt::format("{},{},{},{},{},{}", path_cell(path), image.format.name(), image.width, image.height,
                      image.pages, path == record.path ? "" : as_hex(record.path))};
  for (const ChannelCounts& channel : record.channels) {
    const Statistics s = statistics_of(image.format, channel);
    row.channel_cells.push_back(s.count == 0
                                    ? fmt::format(",0,{},,,,", channel.ignored)
                                    : fmt::format(",{},{},{},{},{},{}", s.count, channel.ignored,
                                                  exact_number(s.min), exact_number(s.max), s.mean, s.std));
  }
  return row;
}

// Each channel name that occurs gets its columns. The header is known only at the end, so rows wait in a
// temporary file and are padded as they are copied out.
class Csv : public PerImageFile {
 public:
  explicit Csv(OutputFile& file) : PerImageFile(file), spool_(std::tmpfile()) { check(spool_ != nullptr); }

  std::function<void()> prepare(std::span<const FileRecord> records) override {
    std::vector<Row> rows;
    for (const FileRecord& record : records) {
      if (record.outcome == Outcome::counted) rows.push_back(row_of(record));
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
      file_.write(line.append((places_.size() - frame.channels) * kChannelColumns.size(), ',').append("\n"));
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
    }
    return entry->second;
  }

  void spool(const Row& row) {
    std::vector<std::string_view> placed;
    for (uint32_t channel = 0; channel < row.channel_cells.size(); ++channel) {
      const size_t place = place_of(row.format.channel_name(channel));
      placed.resize(places_.size(), ",,,,,,");
      placed[place] = row.channel_cells[channel];
    }
    std::string line = row.image_cells;
    for (const std::string_view cells : placed) line += cells;
    const Frame frame{line.size(), placed.size()};
    check(std::fwrite(&frame, sizeof frame, 1, spool_.get()) == 1 &&
          std::fwrite(line.data(), line.size(), 1, spool_.get()) == 1);
  }

  std::unique_ptr<std::FILE, Close> spool_;
  std::string header_ = "path,format,width,height,pages,path_hex";
  std::map<std::string, size_t> places_;
};

}  // namespace

std::unique_ptr<PerImageFile> open_per_image_csv(OutputFile& file) { return std::make_unique<Csv>(file); }

}  // namespace histo
