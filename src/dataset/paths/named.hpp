#pragma once

// The paths that a user names.

#include <string>
#include <string_view>
#include <vector>

namespace histo {

// Neither is true of the name of a file that exists.
bool is_stdin(const std::string& path);
bool is_url(const std::string& path);

// A URL without its password and, on the web, its query: all that may be shown or stored of it.
std::string shown_path(const std::string& path);

// With their braces expanded, unless a file has that very name.
std::vector<std::string> expanded_paths(const std::vector<std::string>& paths);
// Throws Error for a local path that does not exist.
void require_existing(const std::vector<std::string>& paths);

}  // namespace histo
