#include <fmt/format.h>

#include <algorithm>

#include "io/text.hpp"
#include "render/report/parts.hpp"

namespace histo::report {
namespace {

constexpr auto kLeft = Table::Align::left;
// For each rule.
constexpr size_t kMostPictures = 10;
constexpr size_t kMostPicturedSets = 4;
constexpr size_t kMostListed = 100;
constexpr size_t kMostFailures = 500;

template <typename Item>
std::span<const Item> first_of(const std::vector<Item>& items, size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i) bits |= static_cast<uint8_t>(group[i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

std::string figure(const ImageFacts& image, std::string_view remark, const Thumbnails& thumbnails) {
  const auto thumbnail = thumbnails.find(&image);
  const std::string picture =
      thumbnail == thumbnails.end()
          ? R"(<div class="no-picture">no preview</div>)"
          : fmt::format(R"(<img alt="" src="data:image/jpeg;base64,{}">)", base64(thumbnail->second));
  return fmt::format(
      R"(<figure title="{}">{}<figcaption>{} <span class="note">{}</span></figcaption></figure>)",
      html(image.path), picture, html(image.path.substr(image.root_length)), html(remark));
}

std::string pictures(const RuleFindings& rule, const Thumbnails& thumbnails) {
  std::string page;
  for (const Finding& finding : first_of(rule.images, kMostPictures)) {
    page += figure(*finding.image, value_text(rule.facts.rule, finding), thumbnails);
  }
  for (const auto& set : first_of(rule.sets, kMostPicturedSets)) {
    const std::string more = set.size() > 2 ? fmt::format("and {} more", with_commas(set.size() - 2)) : "";
    page += fmt::format(R"(<div class="set">{}{}</div>)", figure(*set[0], "", thumbnails),
                        figure(*set[1], more, thumbnails));
  }
  return fmt::format("<div class=\"pictures\">{}</div>\n", page);
}

Table list_of(const RuleFindings& rule) {
  Table table{{{"file", kLeft}, {rule.sets.empty() ? "value" : "same as", kLeft}}};
  for (const Finding& finding : first_of(rule.images, kMostListed)) {
    table.rows.push_back({finding.image->path, value_text(rule.facts.rule, finding)});
  }
  for (const auto& set : rule.sets) {
    for (size_t i = 1; i < set.size() && table.rows.size() < kMostListed; ++i) {
      table.rows.push_back({set[i]->path, set.front()->path});
    }
  }
  return table;
}

}  // namespace

std::string findings_section(const Audit& audit, const Thumbnails& thumbnails) {
  std::string page;
  std::vector<std::string_view> clean;
  for (const RuleFindings& rule : audit.rules) {
    if (rule.facts.rule == Rule::failed) continue;
    const size_t files = audit.files_named_by(rule);
    if (files == 0) {
      clean.push_back(rule.facts.name);
      continue;
    }
    page += fmt::format(
        "<h3>{}: {} <span "
        "class=\"note\">({})</span></h3>\n{}<details><summary>List</summary>\n{}</details>\n",
        rule.facts.name, count_of(files, "file"), html(meaning_of(rule)), pictures(rule, thumbnails),
        html(list_of(rule), kMostListed, files));
  }
  return clean.empty() ? page : page + note(fmt::format("None found: {}.", fmt::join(clean, ", ")));
}

std::string failures_section(const Result& result) {
  if (result.failed.empty()) return note("None.");
  Table table{{{"file", kLeft}, {"reason", kLeft}}};
  for (const FileNote& failure : first_of(result.failed, kMostFailures))
    table.rows.push_back({failure.path, failure.reason});
  return html(table, kMostFailures, result.failed.size());
}

}  // namespace histo::report

std::vector<const histo::ImageFacts*> histo::pictured_images(const Audit& audit) {
  using namespace report;
  std::vector<const ImageFacts*> images;
  for (const RuleFindings& rule : audit.rules) {
    for (const Finding& finding : first_of(rule.images, kMostPictures)) images.push_back(finding.image);
    for (const auto& set : first_of(rule.sets, kMostPicturedSets))
      images.insert(images.end(), {set[0], set[1]});
  }
  return images;
}
