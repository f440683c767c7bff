#include "core/result.hpp"

#include <algorithm>

#include "core/path_order.hpp"
#include "core/totals.hpp"

namespace histo {
namespace {

void join(std::vector<Group>& groups, const std::vector<Group>& more) {
  Totals totals;
  for (const Group& group : groups) totals.add_group(group);
  for (const Group& group : more) totals.add_group(group);
  groups = totals.groups();
}

template <typename Part, typename Key>
Part& part_at(std::vector<Part>& parts, const Key& key, Key Part::*member) {
  const auto place = std::ranges::lower_bound(parts, key, {}, member);
  return place != parts.end() && (*place).*member == key ? *place : *parts.insert(place, Part{key});
}

void join(std::vector<NamedResult>& parts, const std::vector<NamedResult>& more) {
  for (const NamedResult& other : more) {
    NamedResult& part = part_at(parts, other.name, &NamedResult::name);
    part.counted += other.counted;
    part.failed += other.failed;
    part.skipped += other.skipped;
    join(part.groups, other.groups);
  }
}

}  // namespace

void add_groups(Result& result, const Result& more) {
  join(result.groups, more.groups);
  join(result.folders, more.folders);
  join(result.grouped, more.grouped);
  for (const ClassResult& other : more.by_class) {
    join(part_at(result.by_class, other.id, &ClassResult::id).groups, other.groups);
  }
}

void sort_notes(Result& result) {
  std::ranges::stable_sort(result.failed, comes_before, &FileNote::path);
  std::ranges::stable_sort(result.warnings, comes_before, &FileNote::path);
}

}  // namespace histo
