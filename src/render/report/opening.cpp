#include <fmt/format.h>

#include "io/text.hpp"
#include "render/analysis/verdict.hpp"
#include "render/chart/text.hpp"
#include "render/report/parts.hpp"

namespace histo::report {
namespace {

std::string box(bool is_problem, const std::string& markup) {
  return fmt::format("<div class=\"{}\">{}</div>\n", is_problem ? "problem" : "finding", markup);
}

}  // namespace

std::string drift_paragraph(const Comparison& comparison) {
  std::string causes;
  for (const std::string& line : cause_lines(comparison)) causes += "<li>" + html(line) + "</li>";
  return box(!causes.empty(), "<b>" + chart::escape(drift_sentences(comparison)) + "</b>" +
                                  (causes.empty() ? "" : "<ul>" + causes + "</ul>"));
}

std::string verdict_section(std::span<const Audit> datasets, const std::optional<Comparison>& comparison) {
  std::string page;
  for (const Audit& dataset : datasets) {
    const std::string_view side = letter_of(datasets, dataset);
    page += box(dataset.files_with(true) > 0, chart::escape(contents_sentences(*dataset.survey, side) + " " +
                                                            findings_sentences(dataset, side)));
  }
  if (!comparison) return page;
  page += drift_paragraph(*comparison);
  const size_t shared = comparison->identical.size() + comparison->equal_histograms.size();
  if (shared == 0) return page;
  return page + box(true, fmt::format("{} of B {} also in A, as the same file or with the same histograms.",
                                      count_of(shared, "image"), shared == 1 ? "is" : "are"));
}

}  // namespace histo::report

std::string histo::verdict_text(std::span<const Audit> datasets,
                                const std::optional<Comparison>& comparison) {
  std::string text;
  for (const Audit& dataset : datasets) {
    const std::string_view side = report::letter_of(datasets, dataset);
    text += contents_sentences(*dataset.survey, side) + ' ' + findings_sentences(dataset, side) + '\n';
  }
  if (!comparison) return text;
  text += drift_sentences(*comparison) + '\n';
  for (const std::string& line : cause_lines(*comparison)) text += "  " + printable(line) + '\n';
  return text;
}
