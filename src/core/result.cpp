#include "core/result.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "core/path_order.hpp"
#include "core/totals.hpp"

namespace histo {
namespace {

void join(std::vector<Group>& groups, const std::vector<Group>& more) {
  Totals totals;
  for (const Group& group : groups) totals.add_group(group);
  for (const Group& group : more) totals.add_group(group);
  groups = totals.take_groups();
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

// The layers of an item lie under one mask, which counts once.
std::pair<uint64_t, uint64_t> pixels_and_images_of(const ClassResult& part) {
  std::map<std::string_view, std::pair<uint64_t, uint64_t>> by_layer;
  std::pair<uint64_t, uint64_t> most;
  for (const Group& group : part.groups) {
    auto& own = by_layer[group.layer.name];
    own = {own.first + pixels_in(group.channels), own.second + group.images};
    most = std::max(most, own);
  }
  return most;
}

bool is_row(const GroupKey& key) {
  return key.format.channels == 1 && !key.format.is_labels() && !key.layer.is_mask && !key.name().empty();
}

}  // namespace

std::vector<MaskClass> classes_of_masks(const Result& result) {
  std::vector<MaskClass> classes;
  bool has_weights = true;
  for (const ClassResult& part : result.by_class) {
    MaskClass sum{
        .id = part.id, .pixels_of_those_images = part.pixels_of_those_images.value_or(0), .weight = NAN};
    for (const Group& group : part.groups) sum.pixels += pixels_in(group.channels);
    classes.push_back(sum);
    has_weights &= part.pixels_of_those_images.has_value();
  }
  if (has_weights) set_weights(classes);
  for (size_t i = 0; i < classes.size(); ++i)
    std::tie(classes[i].pixels, classes[i].images) = pixels_and_images_of(result.by_class[i]);
  return classes;
}

void add_groups(Result& result, const Result& more) {
  join(result.groups, more.groups);
  join(result.folders, more.folders);
  join(result.grouped, more.grouped);
  GroupLimit limit;
  for (const Group& group : result.groups) limit.admit(group, result.options);
  for (const ClassResult& other : more.by_class) {
    ClassResult& part = part_at(result.by_class, other.id, &ClassResult::id);
    join(part.groups, other.groups);
    if (!other.pixels_of_those_images) part.pixels_of_those_images.reset();
    if (part.pixels_of_those_images) *part.pixels_of_those_images += *other.pixels_of_those_images;
  }
  order_layers(result);
}

const Group* group_of(std::span<const Group> groups, const GroupKey& key) {
  const auto found = std::ranges::find(groups, key, &Group::key);
  return found == groups.end() ? nullptr : &*found;
}

void sort_groups(std::vector<Group>& groups) {
  std::map<PixelFormat, uint64_t> most_in_a_row;
  for (const Group& group : groups) {
    if (is_row(group)) most_in_a_row[group.format] = std::max(most_in_a_row[group.format], group.images);
  }
  std::ranges::sort(groups, std::less<>(), &Group::key);
  std::ranges::stable_sort(groups, std::greater<>(), [&](const Group& group) {
    return std::tuple(!group.layer.is_mask, is_row(group) ? most_in_a_row[group.format] : group.images);
  });
}

void order_layers(Result& result) {
  if (result.options.layers.empty()) return;
  const auto order = [&wanted = result.options.layers](std::vector<Group>& groups) {
    std::ranges::stable_sort(
        groups, {}, [&](const Group& group) { return place_among(wanted, group.layer.name).value_or(0); });
  };
  order(result.groups);
  for (NamedResult& part : result.folders) order(part.groups);
  for (NamedResult& part : result.grouped) order(part.groups);
  for (ClassResult& part : result.by_class) order(part.groups);
}

std::vector<std::string> notes_on_missing_layers(const Result& result) {
  const std::vector<std::string>& wanted = result.options.layers;
  std::vector<std::string> notes;
  for (size_t place = 0; place < wanted.size(); ++place) {
    const auto is_it = [&](const Group& group) { return place_among(wanted, group.layer.name) == place; };
    if (std::ranges::none_of(result.groups, is_it))
      notes.push_back("no image has the layer " + wanted[place] +
                      "; a run without --layers shows which there are");
  }
  return notes;
}

std::vector<LayerTable> tables_of(std::span<const Group> groups) {
  // A layer that comes in two scales would be two rows of one name.
  std::set<std::pair<PixelFormat, std::string>> rows;
  std::set<PixelFormat> split_by_scale;
  for (const Group& group : groups) {
    if (is_row(group) && !rows.emplace(group.format, group.name()).second)
      split_by_scale.insert(group.format);
  }
  std::vector<LayerTable> tables;
  for (const Group& group : groups) {
    const auto table = std::ranges::find_if(tables, [&](const LayerTable& others) {
      const Group& first = *others.front();
      return first.format == group.format && is_row(first) && is_row(group) &&
             (first.scalings == group.scalings || !split_by_scale.contains(group.format));
    });
    (table == tables.end() ? tables.emplace_back() : *table).push_back(&group);
  }
  return tables;
}

Group as_bands(const LayerTable& table) {
  const PixelFormat format = table.front()->format;
  const auto bands = static_cast<uint32_t>(table.size());
  Group joined{format.is_intensity() ? PixelFormat::intensity(bands)
                                     : PixelFormat::bands(bands, format.type)};
  for (const Group* layer : table) {
    joined.images += layer->images;
    joined.channels.push_back(layer->channels.front());
    if (!layer->averages.empty()) joined.averages.push_back(layer->averages.front());
  }
  return joined;
}

void sort_notes(Result& result) {
  std::ranges::stable_sort(result.failed, comes_before, &FileNote::path);
  std::ranges::stable_sort(result.warnings, comes_before, &FileNote::path);
}

}  // namespace histo
