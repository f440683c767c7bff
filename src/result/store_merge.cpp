#include "result/store_merge.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>

#include "core/error.hpp"
#include "result/path_order.hpp"

namespace histo {
namespace {

namespace fs = std::filesystem;

struct Row {
  std::string path;
  std::string location;  // the absolute path
  std::optional<FileStamp> stamp;
  size_t part = 0;
  int64_t id = 0;
};

// Gives one name to a file, however a run spelled its way there.
class Locations {
 public:
  explicit Locations(fs::path directory) : directory_(std::move(directory)) {}

  std::string of(const Store::Entry& entry) {
    // Links below the root are files in their own right, so only the root is resolved.
    const size_t root_length = entry.root_length > 0 ? entry.root_length : entry.path.rfind('/') + 1;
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

int64_t age_rank(const Row& row) {
  return row.stamp ? row.stamp->modified_ns : std::numeric_limits<int64_t>::min();
}

// Of each run of rows that are one file, keeps those of one part: a run may itself have named a file twice.
template <typename SameFile>
void drop_repeats(std::vector<Row>& rows, const SameFile& same_file) {
  constexpr int64_t kDropped = std::numeric_limits<int64_t>::min();
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last =
        std::find_if(first, rows.end(), [&](const Row& row) { return !same_file(*first, row); });
    const size_t part = std::ranges::max_element(first, last, {}, age_rank)->part;
    for (; first != last; ++first) {
      if (first->part != part) first->id = kDropped;
    }
  }
  std::erase_if(rows, [](const Row& row) { return row.id == kDropped; });
}

StoreSettings joint_settings(std::span<const std::unique_ptr<Store>> parts) {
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

uint64_t merge_stores(std::span<const std::unique_ptr<Store>> parts, Store& into,
                      const std::atomic<bool>* cancel) {
  std::vector<Row> rows;
  for (size_t part = 0; part < parts.size(); ++part) {
    Locations locations(parts[part]->settings().directory);
    parts[part]->visit_entries([&](const Store::Entry& entry) {
      rows.push_back({std::string(entry.path), locations.of(entry), entry.stamp, part, entry.id});
    });
  }
  const size_t found = rows.size();
  std::ranges::stable_sort(rows, {}, &Row::location);
  drop_repeats(rows, [](const Row& a, const Row& b) { return a.location == b.location; });
  // The same relative path under another mount point.
  std::ranges::stable_sort(rows, [](const Row& a, const Row& b) {
    return a.path == b.path ? age_rank(a) < age_rank(b) : comes_before(a.path, b.path);
  });
  const auto hash_of = [&](const Row& row) {
    return parts[row.part]->fetch(row.id, Store::Columns::all).value().record.content_hash;
  };
  drop_repeats(rows, [&](const Row& a, const Row& b) {
    return &a == &b || (a.path == b.path && a.stamp == b.stamp && hash_of(a) == hash_of(b));
  });

  int64_t position = 0;
  for (const Row& row : rows) {
    if (cancel != nullptr && *cancel) throw Cancelled();
    into.insert(position++, parts[row.part]->fetch(row.id, Store::Columns::all).value());
  }
  into.set_settings(joint_settings(parts));
  into.commit();
  return found - rows.size();
}

}  // namespace histo
