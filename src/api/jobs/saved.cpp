#include "api/jobs/saved.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "io/text.hpp"
#include "store/replay.hpp"

namespace histo {

std::unique_ptr<Store> open_saved(const std::string& path, std::vector<std::string>& notes) {
  auto store = Store::open_to_read(path);
  note_if_unfinished(*store, notes);
  return store;
}

void note_if_unfinished(const Store& store, std::vector<std::string>& notes) {
  if (store.settings().complete) return;
  notes.push_back(store.name() + " is from a run that did not finish: run that command again to complete it");
}

void note_if_shard(const Store& store, std::vector<std::string>& notes) {
  if (const StoreSettings& settings = store.settings(); settings.shard_count > 1) {
    notes.push_back(
        fmt::format("{} holds only shard {}/{}", store.name(), settings.shard_index, settings.shard_count));
  }
}

void note_missing_shards(std::span<const std::shared_ptr<Store>> parts, std::vector<std::string>& notes) {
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

void note_repeats(uint64_t repeats, std::vector<std::string>& notes) {
  if (repeats == 0) return;
  notes.push_back(
      fmt::format("left out {} of files that are in more than one store", count_of(repeats, "repeat")));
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

}  // namespace histo
