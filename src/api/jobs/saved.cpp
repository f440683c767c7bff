#include "api/jobs/saved.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>

#include "dataset/names.hpp"
#include "io/text.hpp"
#include "store/merge.hpp"
#include "store/replay.hpp"

namespace histo {
namespace {

using Stores = std::vector<std::unique_ptr<Store>>;

Stores open_parts(std::span<const std::string> paths, std::vector<std::string>& notes) {
  Stores parts;
  for (const std::string& path : paths) {
    const CountOptions& options = parts.emplace_back(open_saved(path, notes))->settings().options;
    if (const CountOptions& first = parts.front()->settings().options; options != first) {
      throw Error(fmt::format("{} ({}) and {} ({}) were made with other counting options", paths.front(),
                              as_flags(first), path, as_flags(options)));
    }
  }
  return parts;
}

void note_missing_shards(const Stores& parts, std::vector<std::string>& notes) {
  std::map<uint32_t, std::set<uint32_t>> given;
  for (const auto& part : parts) given[part->settings().shard_count].insert(part->settings().shard_index);
  for (const auto& [count, indices] : given) {
    if (indices.size() >= count) continue;
    uint32_t missing = 0;
    while (indices.contains(missing)) ++missing;
    notes.push_back(fmt::format("only {} of {} shards were given; the first one missing is {}/{}",
                                indices.size(), count, missing, count));
  }
}

}  // namespace

std::unique_ptr<Store> open_saved(const std::string& path, std::vector<std::string>& notes) {
  auto store = Store::open_to_read(path);
  if (!store->settings().complete) {
    notes.push_back(path + " is from a run that did not finish: run that command again to complete it");
  }
  return store;
}

void note_if_shard(const Store& store, std::vector<std::string>& notes) {
  if (const StoreSettings& settings = store.settings(); settings.shard_count > 1) {
    notes.push_back(
        fmt::format("{} holds only shard {}/{}", store.name(), settings.shard_index, settings.shard_count));
  }
}

Summary show(const std::string& store, const Views& views, const std::atomic<bool>* cancel) {
  std::vector<std::string> notes;
  const auto saved = open_saved(store, notes);
  note_if_shard(*saved, notes);
  OpenViews open(views, saved->settings().options);
  Summary summary = open.finish(replay(*saved, open.sinks(), cancel));
  summary.notes = std::move(notes);
  return summary;
}

Summary merge(std::span<const std::string> parts, const std::string& output, const Views& views,
              const std::atomic<bool>* cancel) {
  if (parts.empty()) throw UsageError("name the stores to merge");
  std::vector<std::string> notes;
  const CountOptions options = Store::open_to_read(parts.front())->settings().options;
  // It will be replaced, so it must be what a counting run would accept too.
  if (std::filesystem::exists(output) &&
      Store::open_to_write(output, options, output)->settings().shard_count > 1 &&
      !is_among(output, {parts.begin(), parts.end()})) {
    throw Error(output + " holds a shard that the merge would replace: name another output");
  }
  const Stores stores = open_parts(parts, notes);
  note_missing_shards(stores, notes);

  OpenViews open(views, options);
  OutputFile file(output);
  auto merged = Store::open_to_write(file.draft_path(), options, output);
  if (const uint64_t repeats = merge_stores(stores, *merged, cancel); repeats > 0) {
    notes.push_back(
        fmt::format("left out {} of files that are in more than one store", count_of(repeats, "repeat")));
  }
  Summary summary = open.finish(replay(*merged, open.sinks(), cancel));
  merged.reset();
  if (summary.result.counted > 0) file.commit();
  summary.notes = std::move(notes);
  return summary;
}

}  // namespace histo
