#include "api/jobs/saved.hpp"

#include <fmt/format.h>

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
