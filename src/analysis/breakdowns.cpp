#include "analysis/breakdowns.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "analysis/path_pattern.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

using Namer = std::function<std::string(const FileRecord&)>;

// The top-level one. A file that was named itself goes by its own.
std::string folder_of(const FileRecord& record) {
  const std::string& path = record.path;
  size_t end = record.root_length > 0 ? path.find('/', record.root_length) : std::string::npos;
  if (end == std::string::npos) end = path.rfind('/');
  if (end == std::string::npos) return ".";
  return path.substr(0, std::max<size_t>(end, 1));
}

Namer first_capture_of(const std::string& text) try {
  return [pattern = PathPattern(text)](const FileRecord& record) { return pattern.name_in(record.path); };
} catch (const UsageError& error) {
  throw UsageError("--group-by " + text + ": " + error.what());
}

}  // namespace

// Thread-safe, so that bins are added on the thread that has them in its cache.
class NamedPools {
 public:
  NamedPools(Namer name_of, bool keeps_averages)
      : name_of_(std::move(name_of)), keeps_averages_(keeps_averages) {}

  std::string name_of(const FileRecord& record) const { return name_of_(record); }

  void add_pool(const std::string& name, const GroupKey& key, const ImageCounts& counts) {
    add_bins(name, [&](Totals& totals) { totals.add_bins(key, counts); });
  }

  void add_in_any_order(const FileRecord& record) {
    if (record.outcome != Outcome::counted || record.channels.empty()) return;
    add_bins(name_of_(record),
             [&](Totals& totals) { totals.add_own_bins(GroupKey(record), record.channels); });
  }

  // Floating-point sums depend on their order.
  void add_in_order(const FileRecord& record) {
    Part& part = part_named(name_of_(record));
    const std::lock_guard lock(part.mutex);
    if (record.outcome != Outcome::counted) {
      ++(record.outcome == Outcome::failed ? part.result.failed : part.result.skipped);
      return;
    }
    ++part.result.counted;
    const GroupKey key(record);
    part.totals.add_images(key, 1);
    if (key.format.is_wide()) part.totals.add_moments(key, record.channels);
    if (keeps_averages_) part.totals.add_averages(key, record.channels);
  }

  // In byte order.
  std::vector<NamedResult> finish() {
    std::vector<NamedResult> results;
    for (auto& [name, part] : parts_) {
      part.result.name = name;
      part.result.groups = part.totals.take_groups();
      results.push_back(std::move(part.result));
    }
    return results;
  }

 private:
  struct Part {
    std::mutex mutex;
    NamedResult result;
    Totals totals;
  };

  Part& part_named(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return parts_[name];
  }

  template <typename Add>
  void add_bins(const std::string& name, Add add) {
    constexpr size_t kMostOpen = 128;
    Part& part = part_named(name);
    std::unique_lock lock(part.mutex);
    add(part.totals);
    lock.unlock();

    lock = std::unique_lock(mutex_);
    if (open_.size() < kMostOpen || open_.contains(&part)) {
      open_.insert(&part);
      return;
    }
    const std::set<Part*> earlier = std::exchange(open_, {&part});
    lock.unlock();
    for (Part* other : earlier) {
      const std::lock_guard own(other->mutex);
      other->totals.pack();
    }
  }

  const Namer name_of_;
  const bool keeps_averages_;
  std::mutex mutex_;
  std::map<std::string, Part> parts_;
  // Totals are large and there may be 20,000 names, so all but those met last are packed.
  std::set<Part*> open_;
};

Breakdowns::Breakdowns(const CountOptions& counting, SummaryOptions options)
    : options_(std::move(options)), by_class_(counting.by_class) {
  if (options_.by_folder) folders_ = std::make_unique<NamedPools>(folder_of, options_.image_averages);
  if (!options_.group_by.empty()) {
    grouped_ = std::make_unique<NamedPools>(first_capture_of(options_.group_by), options_.image_averages);
  } else if (options_.has_labels) {
    grouped_ = std::make_unique<NamedPools>(&FileRecord::label, options_.image_averages);
  }
}

Breakdowns::~Breakdowns() = default;

std::function<void()> Breakdowns::prepare(std::span<const FileRecord> records) {
  if (!is_needed()) return [] {};
  for (const FileRecord& record : records) {
    if (folders_) folders_->add_in_any_order(record);
    if (grouped_) grouped_->add_in_any_order(record);
  }
  return [this, records] {
    for (const FileRecord& record : records) add(record);
  };
}

std::optional<Subset> Breakdowns::subset_of(const FileRecord& record) const {
  if (!folders_ && !grouped_) return std::nullopt;
  return Subset{folders_ ? folders_->name_of(record) : "", grouped_ ? grouped_->name_of(record) : ""};
}

void Breakdowns::add_to_subset(const Subset& subset, const GroupKey& key, const ImageCounts& counts) {
  if (folders_) folders_->add_pool(subset.folder, key, counts);
  if (grouped_) grouped_->add_pool(subset.group, key, counts);
}

void Breakdowns::add_to_class(uint32_t id, const GroupKey& key, const ImageCounts& counts) {
  classes_[id].add_samples(key, counts);
}

void Breakdowns::add(const FileRecord& record) {
  if (folders_) folders_->add_in_order(record);
  if (grouped_ && (record.outcome != Outcome::skipped || !options_.is_grouped_by_label()))
    grouped_->add_in_order(record);
  if (record.outcome != Outcome::counted) return;
  if (options_.image_averages) averaged_.add_averages(GroupKey(record), record.channels);
  uint64_t pixels = 0;
  for (const ClassCounts& of_class : record.classes) pixels += pixels_in(of_class.channels);
  const GroupKey key(record);
  for (const auto& [id, counts] : record.classes) {
    pixels_of_images_[id] += record.pixels_in_classes.value_or(pixels);
    classes_.try_emplace(id, options_.image_averages).first->second.add_image(key, counts);
  }
}

void Breakdowns::add_to(Result& result) {
  result.summary = options_;
  if (folders_) result.folders = folders_->finish();
  std::erase_if(result.folders,
                [](const NamedResult& folder) { return folder.counted + folder.failed == 0; });
  if (grouped_) result.grouped = grouped_->finish();
  for (auto& [id, totals] : classes_)
    result.by_class.push_back({id, totals.take_groups(), pixels_of_images_[id]});
  for (Group& averaged : averaged_.take_groups()) {
    std::ranges::find(result.groups, averaged.key(), &Group::key)->averages = std::move(averaged.averages);
  }
  order_layers(result);
}

}  // namespace histo
