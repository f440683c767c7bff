#include "render/analysis/compare.hpp"

#include <fmt/format.h>

#include "io/text.hpp"
#include "render/result_json.hpp"
#include "render/result_table.hpp"

namespace histo {
namespace {

constexpr auto kLeft = Table::Align::left;
constexpr size_t kSharedImagesShown = 10;

void write_difference(JsonWriter& json, const std::optional<Difference>& difference) {
  if (!difference) return json.null();
  json.object([&] {
    json.key("mean_a").real(difference->mean_a);
    json.key("mean_b").real(difference->mean_b);
    json.key("mean_shift").real(difference->mean_b - difference->mean_a);
    json.key("std_a").real(difference->std_a);
    json.key("std_b").real(difference->std_b);
    json.key("std_shift").real(difference->std_b - difference->std_a);
    json.key("wasserstein").real(difference->wasserstein);
    json.key("kolmogorov_smirnov").real(difference->kolmogorov_smirnov);
    json.key("jensen_shannon").real(difference->jensen_shannon);
  });
}

void write_side(JsonWriter& json, const Survey& side, const Survey& other) {
  std::vector<const Group*> alone;
  for (const Group& group : side.result.groups) {
    if (group_of(other.result, group.format) == nullptr) alone.push_back(&group);
  }
  json.object([&] {
    json.path("path", side.name);
    json.key("counted").integer(side.result.counted);
    write_skipped(json, side.result);
    write_notes(json.key("failed"), side.result.failed);
    json.key("only_here").objects(alone, [&](const Group* group) {
      json.key("format").string(group->format.name());
      json.key("images").integer(group->images);
    });
  });
}

void write_shared(JsonWriter& json, const std::vector<SharedImage>& images) {
  json.objects(images, [&](const SharedImage& image) {
    json.path("a", image.a->path);
    json.path("b", image.b->path);
  });
}

std::string shift_text(double from, double to) { return (to >= from ? "+" : "") + short_number(to - from); }

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  std::vector<GroupComparison> compared = comparison.groups;
  std::erase_if(compared, [](const GroupComparison& group) { return group.channels.empty(); });
  std::string text;
  JsonWriter json(text);
  json.object([&] {
    json.key("schema").integer(kJsonSchema);
    write_side(json.key("a"), *comparison.a, *comparison.b);
    write_side(json.key("b"), *comparison.b, *comparison.a);
    json.key("groups").objects(compared, [&](const GroupComparison& group) {
      json.key("format").string(group.format.name());
      json.key("images_a").integer(group.images_a);
      json.key("images_b").integer(group.images_b);
      json.key("channels").objects(group.channels, [&](const ChannelComparison& channel) {
        json.key("name").string(channel.name);
        channel.pooled ? json.key("range").number(channel.range) : json.key("range").null();
        write_difference(json.key("pooled"), channel.pooled);
        write_difference(json.key("image_means"), channel.image_means);
      });
    });
    json.key("in_both").object([&] {
      write_shared(json.key("identical"), comparison.identical);
      write_shared(json.key("equal_histograms"), comparison.equal_histograms);
    });
  });
  json.end_line();
  return text;
}

Table difference_table(const GroupComparison& group) {
  Table table{{{"over", kLeft},
               {"channel", kLeft},
               {"mean A"},
               {"mean B"},
               {"shift"},
               {"std A"},
               {"std B"},
               {"shift"},
               {"Wasserstein"},
               {"KS"},
               {"JS"}}};
  for (const auto& [over, member] : {std::pair{"samples", &ChannelComparison::pooled},
                                     std::pair{"image means", &ChannelComparison::image_means}}) {
    for (const ChannelComparison& channel : group.channels) {
      auto& row = table.rows.emplace_back(
          std::vector<std::string>{&channel == &group.channels.front() ? over : "", channel.name});
      if (const auto& d = channel.*member) {
        row.insert(row.end(),
                   {short_number(d->mean_a), short_number(d->mean_b), shift_text(d->mean_a, d->mean_b),
                    short_number(d->std_a), short_number(d->std_b), shift_text(d->std_a, d->std_b),
                    fmt::format("{:.4f}", d->wasserstein), fmt::format("{:.4f}", d->kolmogorov_smirnov),
                    fmt::format("{:.4f}", d->jensen_shannon)});
      }
      row.resize(table.columns.size(), "-");
    }
  }
  return table;
}

std::string overlap_text(const Comparison& comparison) {
  return fmt::format("{} of B also in A, and {} more with equal histograms",
                     count_of(comparison.identical.size(), "file"),
                     with_commas(comparison.equal_histograms.size()));
}

Table overlap_table(const Comparison& comparison, size_t most_rows) {
  Table table{{{"match", kLeft}, {"A", kLeft}, {"B", kLeft}}};
  for (const auto& [match, images] : {std::pair{"identical", &comparison.identical},
                                      std::pair{"equal histograms", &comparison.equal_histograms}}) {
    for (const SharedImage& image : std::span(*images).first(std::min(images->size(), most_rows))) {
      table.rows.push_back({match, image.a->path, image.b->path});
    }
    if (images->size() > most_rows)
      table.rows.push_back({match, "and " + with_commas(images->size() - most_rows) + " more"});
  }
  return table;
}

std::string comparison_text(const Comparison& comparison) {
  std::string text = fmt::format("A: {} ({})\nB: {} ({})\n\n", printable(comparison.a->name),
                                 outcomes_text(comparison.a->result), printable(comparison.b->name),
                                 outcomes_text(comparison.b->result));
  for (const GroupComparison& group : comparison.groups) {
    text += fmt::format("{}: {} in A, {} in B", group.format.name(), count_of(group.images_a, "image"),
                        with_commas(group.images_b));
    text += group.channels.empty() ? "; on one side only, so not compared\n\n"
                                   : '\n' + as_text(difference_table(group)) + '\n';
  }
  text += fmt::format("In both: {}\n", overlap_text(comparison));
  const Table overlap = overlap_table(comparison, kSharedImagesShown);
  return overlap.rows.empty() ? text : text + as_text(overlap);
}

}  // namespace histo
