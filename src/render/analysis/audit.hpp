#pragma once

#include <string>

#include "analysis/audit.hpp"

namespace histo {

std::string audit_json(const Audit& audit);
std::string audit_text(const Audit& audit, size_t most_rows);
// A finding's value as a person wants it: "0.031", "32×32", "gray8".
std::string value_text(Rule rule, const Finding& finding);
std::string_view severity_heading(Rule rule);
// What the rule flags, with the threshold that was used.
std::string meaning_of(const RuleFindings& rule);

}  // namespace histo
