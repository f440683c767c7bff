#include "io/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace histo {
namespace {

std::vector<std::string> fields_of(const std::string& text, char separator) {
  std::vector<std::string> fields;
  for (size_t from = 0, to = 0; from <= text.size(); from = to + 1) {
    to = std::min(text.find(separator, from), text.size());
    fields.push_back(text.substr(from, to - from));
  }
  return fields;
}

std::vector<std::string> lines_in(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// Zero for "max", and for a file that is not there.
int64_t number_at(const std::string& path, size_t field) {
  const auto lines = lines_in(path);
  const auto fields = fields_of(lines.empty() ? "" : lines[0], ' ');
  return field < fields.size() ? std::strtoll(fields[field].c_str(), nullptr, 10) : 0;
}

bool lists_cpu(const std::string& controllers) {
  return std::ranges::count(fields_of(controllers, ','), "cpu") > 0;
}

std::optional<unsigned> quota_of_group(const std::string& folder, bool is_v2) {
  const int64_t quota = number_at(folder + (is_v2 ? "/cpu.max" : "/cpu.cfs_quota_us"), 0);
  if (quota <= 0) return std::nullopt;
  const int64_t period =
      is_v2 ? number_at(folder + "/cpu.max", 1) : number_at(folder + "/cpu.cfs_period_us", 0);
  if (period <= 0) return std::nullopt;
  return static_cast<unsigned>(std::min<int64_t>((quota - 1) / period + 1, UINT_MAX));
}

// This process's group, without a slash at its end. A line is "NUMBER:CONTROLLERS:PATH".
std::optional<std::string> own_group(const std::string& root, bool is_v2) {
  for (const std::string& line : lines_in(root + "/proc/self/cgroup")) {
    const auto fields = fields_of(line, ':');
    if (fields.size() < 3 || !(is_v2 ? fields[1].empty() : lists_cpu(fields[1]))) continue;
    const std::string path = line.substr(fields[0].size() + fields[1].size() + 2);
    return path == "/" ? "" : path;
  }
  return std::nullopt;
}

unsigned cores_in_mask() {
  std::array<cpu_set_t, 8> mask{};  // one holds 1,024 CPUs, and a kernel may be built for 8,192
  const bool is_known = sched_getaffinity(getpid(), sizeof mask, mask.data()) == 0;
  return static_cast<unsigned>(is_known ? CPU_COUNT_S(sizeof mask, mask.data())
                                        : sysconf(_SC_NPROCESSORS_ONLN));
}

}  // namespace

std::optional<unsigned> cores_in_quota(const std::string& root) {
  std::optional<unsigned> least;
  for (const std::string& line : lines_in(root + "/proc/self/mountinfo")) {
    // ID PARENT DEVICE TOP MOUNT_POINT OPTIONS [TAG...] - TYPE SOURCE CONTROLLERS
    const auto fields = fields_of(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool is_v2 = type == "cgroup2";
    if (!is_v2 && !(type == "cgroup" && lists_cpu(fields.back()))) continue;

    // A container often sees only its own part of the tree.
    const std::string top = fields[3] == "/" ? "" : fields[3];
    const auto group = own_group(root, is_v2);
    if (!group || !(*group + '/').starts_with(top + '/')) continue;
    std::string folder = root + fields[4];
    for (const std::string& step : fields_of(group->substr(top.size()), '/')) {
      if (!step.empty()) folder += '/' + step;
      const auto quota = quota_of_group(folder, is_v2);
      if (quota && (!least || *quota < *least)) least = quota;
    }
  }
  return least;
}

// On AMD, sysconf() gives the sum of the caches of all chiplets.
uint64_t shared_cache_bytes() {
  static const uint64_t kibibytes = number_at("/sys/devices/system/cpu/cpu0/cache/index3/size", 0);
  return kibibytes << 10;
}

unsigned usable_cores() {
  // Read once: counting a small array takes less time than these files do.
  static const unsigned quota = cores_in_quota("").value_or(UINT_MAX);
  return std::max(std::min(cores_in_mask(), quota), 1U);
}

}  // namespace histo
