#include "render/per_image/per_image.hpp"

#include "core/statistics.hpp"
#include "render/result_json.hpp"

namespace histo {
namespace {

class JsonLines : public PerImageFile {
 public:
  JsonLines(OutputFile& file, CountOptions options, const SummaryOptions& summary)
      : PerImageFile(file), options_(std::move(options)), ranks_(with_usual_ranks(summary.percentiles)) {}

  std::function<void()> prepare(std::span<const FileRecord> records) override {
    std::string text = format_some(records);
    return [this, text = std::move(text), records]() mutable {
      file_.write(text);
      while (!records.empty()) file_.write(format_some(records));
    };
  }

 private:
  // A small 16-bit tile of many bands is megabytes of text, so a batch of them is not formatted at once.
  static constexpr size_t kMaxTextBytes = size_t{8} << 20;

  // Takes the records that it formats off the front.
  std::string format_some(std::span<const FileRecord>& records) const {
    std::string text;
    for (; !records.empty() && text.size() < kMaxTextBytes; records = records.subspan(1)) {
      if (records.front().outcome == Outcome::counted)
        append_image_json(text, records.front(), options_, ranks_);
    }
    return text;
  }

  CountOptions options_;
  std::set<Rank> ranks_;
};

}  // namespace

std::unique_ptr<PerImageFile> PerImageFile::open(Outputs& outputs, const std::string& path,
                                                 const CountOptions& options, const SummaryOptions& summary) {
  if (has_extension(path, ".csv")) return open_per_image_csv(outputs.add(path), options);
  if (has_extension(path, ".jsonl")) return std::make_unique<JsonLines>(outputs.add(path), options, summary);
  throw UsageError("the per-image file's name must end in .csv or .jsonl: " + path);
}

}  // namespace histo
