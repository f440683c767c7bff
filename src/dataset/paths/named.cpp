#include "dataset/paths/named.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "dataset/names.hpp"
#include "dataset/paths/braces.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

bool is_there(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0;
}

// One of the URLs that fsspec chains with "::".
std::string shown_link(std::string link) {
  const size_t mark = link.find("://");
  if (mark == std::string::npos) return link;
  const size_t host = mark + 3;
  const bool is_web = ends_with_any(std::string_view(link).substr(0, mark), {"http", "https"});
  if (is_web) link.resize(std::min(link.find_first_of("?#", host), link.size()));
  const size_t at = link.rfind('@', link.find('/', host));
  if (at != std::string::npos && at >= host && (is_web || link.find(':', host) < at))
    link.erase(host, at + 1 - host);
  return link;
}

}  // namespace

bool is_stdin(const std::string& path) { return path == "-" && !is_there(path); }

bool is_url(const std::string& path) {
  const size_t slash = path.find('/');
  return slash != std::string::npos && slash > 1 && path.compare(slash - 1, 3, "://") == 0 && !is_there(path);
}

std::string shown_path(const std::string& path) {
  if (!is_url(path)) return path;
  std::string shown;
  for (size_t start = 0; start < path.size();) {
    size_t end = path.find("::", start);
    // Within brackets it is part of an IPv6 address.
    while (end != std::string::npos && path.find(']', end) < path.find_first_of("[/", end)) {
      end = path.find("::", end + 2);
    }
    end = std::min(end, path.size());
    shown += (start > 0 ? "::" : "") + shown_link(path.substr(start, end - start));
    start = end + 2;
  }
  return shown;
}

std::vector<std::string> expanded_paths(const std::vector<std::string>& paths) {
  std::vector<std::string> expanded;
  for (const std::string& path : paths) {
    if (path.find('{') == std::string::npos || is_there(path)) {
      expanded.push_back(path);
    } else {
      std::ranges::move(expand_braces(path), std::back_inserter(expanded));
    }
  }
  return expanded;
}

void require_existing(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    struct stat status {};
    if (!is_stdin(path) && !is_url(path) && ::stat(path.c_str(), &status) != 0) {
      throw Error(path + ": " + system_reason());
    }
  }
}

}  // namespace histo
