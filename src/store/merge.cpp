#include "store/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/path_order.hpp"

namespace histo {
namespace {

namespace fs = std::filesystem;
using Parts = std::span<const std::shared_ptr<Store>>;

struct Row {
  std::string path;
  std::string location;  // the absolute path
  uint32_t root_length = 0;
  uint32_t rules = 0;
  bool failed = false;
  FileStamp stamp;  // zeros for a file that was not opened
  size_t part = 0;
  int64_t id = 0;
};

// Gives one name to a file, however a run spelled its way there.
class Locations {
 public:
  explicit Locations(fs::path directory) : directory_(std::move(directory)) {}

  std::string of(const FileTable::Entry& entry) {
    // Links below the root are files in their own right, so only the root is resolved.
    const size_t root_length =
        entry.place.root_length > 0 ? entry.place.root_length : entry.path.rfind('/') + 1;
    const auto [root, is_new] = roots_.try_emplace(std::string(entry.path.substr(0, root_length)));
    if (is_new) {
      const fs::path written = directory_ / root->first;
      std::error_code error;
      const fs::path resolved = fs::weakly_canonical(written, error);
      root->second = (error ? written.lexically_normal() : resolved) / "";
    }
    return root->second + std::string(entry.path.substr(root_length));
  }

 private:
  fs::path directory_;
  std::map<std::string, std::string> roots_;
};

// Of two runs that met one version, the one with the later rules comes out higher, and then the one that
// could read it.
auto age_rank(const Row& row) {
  return std::tuple(row.stamp.changed_ns, row.stamp.modified_ns, row.rules, !row.failed);
}

bool is_older(Parts parts, const Row& a, const Row& b) {
  if (age_rank(a) != age_rank(b) || a.stamp.companions == b.stamp.companions)
    return age_rank(a) < age_rank(b);
  // Only a sidecar has changed, and a digest does not say which came first.
  const auto written = [parts](const Row& row) {
    std::error_code error;
    const fs::file_time_type time = fs::last_write_time(parts[row.part]->name(), error);
    return error ? fs::file_time_type::max() : time;  // a temporary store, just made
  };
  return written(a) < written(b);
}

// What a copy keeps.
auto size_and_date(const Row& row) { return std::pair(row.stamp.size, row.stamp.modified_ns); }

std::string hash_in(Store& part, const Row& row) { return part.files().read(row.id).hash; }

// Of each run of rows that are one file, keeps those of one part: a run may itself have named a file twice.
template <typename SameFile>
void drop_repeats(Parts parts, std::vector<Row>& rows, const SameFile& same_file) {
  constexpr int64_t kDropped = std::numeric_limits<int64_t>::min();
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last =
        std::find_if(first, rows.end(), [&](const Row& row) { return !same_file(*first, row); });
    const size_t part = std::max_element(first, last, [&](const Row& a, const Row& b) {
                          return is_older(parts, a, b);
                        })->part;
    for (; first != last; ++first) {
      if (first->part == part) continue;
      parts[first->part]->files().read(first->id);  // throws if it was damage that made it look a repeat
      first->id = kDropped;
    }
  }
  std::erase_if(rows, [](const Row& row) { return row.id == kDropped; });
}

// Whether most images of one part are in the other, with the same path below the root and the same bytes.
bool hold_one_dataset(Parts parts, std::span<const Row> rows, size_t a, size_t b) {
  const auto images_of = [&](size_t part) {
    std::set<std::pair<std::string_view, std::string>> images;
    for (const Row& row : rows) {
      if (row.part != part) continue;
      const size_t root_length = row.root_length > 0 ? row.root_length : row.path.rfind('/') + 1;
      if (std::string hash = hash_in(*parts[part], row); !hash.empty())
        images.emplace(std::string_view(row.path).substr(root_length), std::move(hash));
    }
    return images;
  };
  const auto in_a = images_of(a);
  const auto in_b = images_of(b);
  const size_t in_both = std::ranges::count_if(in_a, [&](const auto& image) { return in_b.contains(image); });
  return 2 * in_both > std::min(in_a.size(), in_b.size());
}

// A task that is tried again on another node may find the dataset under another path.
void refuse_repeated_shards(Parts parts, std::span<const Row> rows) {
  for (size_t b = 1; b < parts.size(); ++b) {
    const StoreSettings& later = parts[b]->settings();
    for (size_t a = 0; a < b && later.shard_count > 1; ++a) {
      const StoreSettings& earlier = parts[a]->settings();
      if (earlier.shard_count != later.shard_count || earlier.shard_index != later.shard_index) continue;
      if (!hold_one_dataset(parts, rows, a, b)) continue;
      throw Error(
          fmt::format("{} and {} hold shard {}/{} of one dataset under different paths: name only one",
                      parts[a]->name(), parts[b]->name(), later.shard_index, later.shard_count));
    }
  }
}

StoreSettings joint_settings(Parts parts) {
  const StoreSettings& first = parts.front()->settings();
  StoreSettings joint{
      .options = first.options, .limits = first.limits, .directory = first.directory, .complete = true};
  for (const auto& part : parts) {
    joint.limits = wider_of(joint.limits, part->settings().limits);
    joint.complete &= part->settings().complete;
  }
  return joint;
}

}  // namespace

uint64_t merge_stores(Parts parts, Store& into, const std::atomic<bool>* cancel) {
  std::vector<Row> rows;
  for (size_t part = 0; part < parts.size(); ++part) {
    Locations locations(parts[part]->settings().directory);
    parts[part]->files().visit_entries([&](const FileTable::Entry& entry) {
      rows.push_back({std::string(entry.path), locations.of(entry), entry.place.root_length,
                      entry.place.rules, entry.outcome == Outcome::failed, entry.stamp.value_or(FileStamp{}),
                      part, entry.id});
    });
  }
  // What was counted from memory has no date, and its name may be a mere number. Only its content tells it
  // apart.
  for (Row& row : rows) {
    if (row.stamp.modified_ns == 0 && row.stamp.changed_ns == 0 && !row.failed)
      row.location += '\0' + hash_in(*parts[row.part], row);
  }
  const size_t found = rows.size();
  std::ranges::stable_sort(rows, {}, &Row::location);
  drop_repeats(parts, rows, [](const Row& a, const Row& b) { return a.location == b.location; });
  // The same relative path under another mount point.
  std::ranges::stable_sort(rows, [](const Row& a, const Row& b) {
    return a.path == b.path ? size_and_date(a) < size_and_date(b) : comes_before(a.path, b.path);
  });
  drop_repeats(parts, rows, [&](const Row& a, const Row& b) {
    return &a == &b || (a.path == b.path && size_and_date(a) == size_and_date(b) &&
                        hash_in(*parts[a.part], a) == hash_in(*parts[b.part], b));
  });
  refuse_repeated_shards(parts, rows);

  int64_t position = 0;
  for (const Row& row : rows) {
    if (cancel != nullptr && *cancel) throw Cancelled();
    into.files().insert(position++, parts[row.part]->files().read(row.id));
  }
  into.set_settings(joint_settings(parts));
  into.commit();
  return found - rows.size();
}

}  // namespace histo
