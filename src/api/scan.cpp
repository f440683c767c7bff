#include <algorithm>
#include <filesystem>

#include "api/jobs/saved.hpp"
#include "api/packing.hpp"
#include "api/state.hpp"
#include "dataset/archive/archive.hpp"
#include "io/open_file.hpp"
#include "store/replay.hpp"

namespace histo {
namespace detail {
namespace {

// A part costs a message and the start of a scan, and is done again if its worker dies.
constexpr size_t kLeastPartFiles = 16;
constexpr size_t kMostPartFiles = 100'000;
// Each path may be an archive that stays open. For a few, the caller's limit on open files is left alone.
constexpr size_t kMostPathsWithinLimit = 64;

class RowSink : public RecordSink {
 public:
  explicit RowSink(Rows* rows) : rows_(rows) {}

  // With no sink, only totals need come back from a GPU.
  std::vector<RecordSink*> if_wanted() { return std::vector<RecordSink*>(rows_ != nullptr ? 1 : 0, this); }

  std::function<void()> prepare(std::span<const FileRecord> records) override {
    std::vector<Rows::Channel> channels;
    for (const FileRecord& record : records) {
      if (record.outcome != Outcome::counted) continue;
      for (const ChannelCounts& channel : record.channels) {
        copy_statistics(statistics_of(record.image.format, channel), channels.emplace_back());
        channels.back().ignored = channel.ignored;
      }
    }
    return [this, records, channels = std::move(channels)] {
      rows_->channels.insert(rows_->channels.end(), channels.begin(), channels.end());
      for (const FileRecord& record : records) {
        if (record.outcome != Outcome::counted) continue;
        const ImageInfo& image = record.image;
        rows_->paths.push_back(record.path);
        rows_->formats.push_back(image.format.name());
        rows_->sizes.push_back(
            {image.width, image.height, image.pages, static_cast<uint32_t>(record.channels.size())});
      }
    };
  }

 private:
  Rows* rows_;
};

void check_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw std::invalid_argument("a path holds a NUL byte");
}

Counts run(InputSpec inputs, const Options& options, Rows* rows) {
  std::ranges::for_each(inputs.paths, check_path);
  if (inputs.paths.size() > kMostPathsWithinLimit) allow_more_open_files();
  CountJob job = OptionsState::of(options);
  inputs.shard = job.scan.inputs.shard;
  job.scan.inputs = std::move(inputs);
  RowSink sink(rows);
  job.scan.sinks = sink.if_wanted();
  return CountsState{with_standard_errors([&] { return count(std::move(job)).result; })}.publish();
}

void cut(std::span<Input> files, unsigned workers, std::vector<Part>& parts) {
  while (!files.empty()) {
    const size_t size =
        std::min(std::clamp(files.size() / workers / 2, kLeastPartFiles, kMostPartFiles), files.size());
    InputSpec part;
    part.found.assign(std::make_move_iterator(files.begin()), std::make_move_iterator(files.begin() + size));
    parts.push_back({size, pack_inputs(std::move(part))});
    files = files.subspan(size);
  }
}

}  // namespace

std::vector<Part> split(const std::vector<std::string>& paths, unsigned workers, const Options& options) {
  std::ranges::for_each(paths, check_path);
  const ScanRequest& request = OptionsState::of(options).scan;
  with_standard_errors([&] { return checked(request.counting); });
  std::vector<Part> parts;
  std::vector<Input> files;
  for (const std::string& path : paths) {
    if (std::filesystem::is_regular_file(path) && looks_like_archive(path)) {
      cut(files, workers, parts);
      files.clear();
      parts.push_back({0, pack_inputs({.paths = {path}})});
      continue;
    }
    const auto lister = list_inputs({.paths = {path}}, request.run.limits);
    while (std::optional<Input> input = lister->next()) {
      if (request.cancel != nullptr && *request.cancel) throw Cancelled();
      files.push_back(std::move(*input));
    }
  }
  cut(files, workers, parts);
  if (parts.empty()) parts.push_back({0, pack_inputs({})});
  return parts;
}

Counts scan_paths(const std::vector<std::string>& paths, const Options& options, Rows* rows) {
  return run({.paths = paths}, options, rows);
}

Counts scan_part(const std::string& packed, const Options& options, Rows* rows) {
  return run(unpack_inputs(packed), options, rows);
}

Counts load_store(const std::string& store, const Options& options, Rows* rows) {
  check_path(store);
  std::vector<std::string> notes;
  const auto saved = open_saved(store, notes);
  RowSink sink(rows);
  Result result = replay(*saved, sink.if_wanted(), OptionsState::of(options).scan.cancel);
  CountsState state{OpenViews({}, saved->settings().options).finish(std::move(result)).result};
  for (const std::string& note : notes) state.store_notes.push_back({store, note});
  return std::move(state).publish();
}

}  // namespace detail

Counts scan(const std::vector<std::string>& paths, const Options& options) {
  return detail::scan_paths(paths, options, nullptr);
}

Counts load(const std::string& store, const Options& options) {
  return detail::load_store(store, options, nullptr);
}

}  // namespace histo
