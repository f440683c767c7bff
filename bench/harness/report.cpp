#include "bench/harness/report.hpp"

#include <algorithm>
#include <cmath>

namespace histo::bench {

double value_in(const Figures& figures, std::string_view key) {
  const auto found = std::ranges::find(figures, key, &Figure::key);
  return found == figures.end() ? std::nan("") : found->value;
}

double Case::operator[](std::string_view key) const {
  if (key == "seconds") return ok() ? timing.median : std::nan("");
  const double parameter = value_in(parameters, key);
  return std::isnan(parameter) ? value_in(metrics, key) : parameter;
}

void Case::set(const std::string& key, double value) {
  if (ok() && std::isfinite(value)) metrics.emplace_back(key, value);
}

Case& Section::add(std::string case_name, Figures parameters, const std::function<void(Case&)>& body) {
  Case result{.name = std::move(case_name), .parameters = std::move(parameters)};
  const auto void_it = [&](Status status, const char* reason) {
    result = {.name = result.name, .parameters = result.parameters, .status = status, .reason = reason};
  };
  try {
    body(result);
  } catch (const Skipped& skipped) {
    void_it(Status::skipped, skipped.what());
  } catch (const std::exception& error) {
    void_it(Status::error, error.what());
  }
  return cases.emplace_back(std::move(result));
}

std::vector<const Case*> Section::select(std::string_view case_name, const Figures& parameters) const {
  std::vector<const Case*> selected;
  for (const Case& candidate : cases) {
    const auto matches = [&](const Figure& wanted) { return candidate[wanted.key] == wanted.value; };
    if (candidate.ok() && (case_name.empty() || candidate.name == case_name) &&
        std::ranges::all_of(parameters, matches)) {
      selected.push_back(&candidate);
    }
  }
  return selected;
}

const Case& Section::best(std::string_view case_name, const Figures& parameters) const {
  static const Case none{.status = Status::skipped};
  const std::vector<const Case*> selected = select(case_name, parameters);
  if (selected.empty()) return none;
  return **std::ranges::min_element(selected, {}, [](const Case* each) { return each->timing.median; });
}

bool Section::has(Status status) const {
  return std::ranges::any_of(cases, [&](const Case& each) { return each.status == status; });
}

bool Report::has_errors() const {
  return std::ranges::any_of(sections, [](const Section& section) { return section.has(Status::error); });
}

}  // namespace histo::bench
