#pragma once

// Conclusions in plain words.

#include <string>
#include <vector>

#include "analysis/audit.hpp"
#include "analysis/compare.hpp"

namespace histo {

// `side` is "A" or "B", or empty if there is one dataset.
std::string contents_sentences(const Survey& survey, std::string_view side);
std::string findings_sentences(const Audit& audit, std::string_view side);

// "brightness", "share of class 3"
std::string subject_of(const Cause& cause);
// "B is darker: mean 91 against 118"
std::string cause_text(const Cause& cause, const Comparison& comparison);
// Whether B differs from A.
std::string drift_sentences(const Comparison& comparison);
// The first few causes, and how many more there are.
std::vector<std::string> cause_lines(const Comparison& comparison);

// What a comparison's distances do not show.
std::vector<std::string> caveats_of(const Comparison& comparison);

}  // namespace histo
