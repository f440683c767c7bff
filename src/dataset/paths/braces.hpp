#pragma once

#include <string>
#include <vector>

namespace histo {

// As a shell does: "{08..10}" is 08, 09 and 10, and "{a,b}" is a and b. Other braces are plain text. Throws
// UsageError if there would be over a million.
std::vector<std::string> expand_braces(const std::string& text);

}  // namespace histo
