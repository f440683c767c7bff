#include "io/drafts.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>
#include <random>

namespace histo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".histo-";
constexpr std::string_view kSuffix = ".tmp";
// Some cluster file systems keep locks to one node, so another machine's draft must also be this old.
constexpr std::time_t kSecondsForOtherMachines = 24 * 3600;
// Past any data, which some file systems would bar others from reading.
constexpr off_t kLockedByte = off_t{1} << 62;

std::string prefix_of_this_machine() {
  utsname names{};
  ::uname(&names);
  return fmt::format("{}{:08x}-", kPrefix, static_cast<uint32_t>(std::hash<std::string>()(names.nodename)));
}

bool lock(int descriptor, int command, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = kLockedByte, .l_len = 1};
  return ::fcntl(descriptor, command, &range) == 0;
}

void remove_if_abandoned(const fs::path& draft, std::time_t least_age) {
  const int descriptor = ::open(draft.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  struct stat status {};
  if (::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
      (least_age == 0 || std::time(nullptr) - status.st_mtime >= least_age) &&
      lock(descriptor, F_OFD_SETLK, F_RDLCK)) {
    ::unlink(draft.c_str());
  }
  ::close(descriptor);
}

}  // namespace

fs::path draft_name_in(const fs::path& folder) {
  return folder / fmt::format("{}{:08x}{}", prefix_of_this_machine(), std::random_device()(), kSuffix);
}

int create_draft(const fs::path& path) {
  while (true) {
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return -1;
    lock(descriptor, F_OFD_SETLKW, F_WRLCK);
    // Until it was locked, another run could take it for abandoned.
    if (struct stat status{}; ::fstat(descriptor, &status) != 0 || status.st_nlink > 0) return descriptor;
    ::close(descriptor);
  }
}

void remove_abandoned_drafts(const fs::path& folder) {
  const std::string own_prefix = prefix_of_this_machine();
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) continue;
    remove_if_abandoned(entry->path(), name.starts_with(own_prefix) ? 0 : kSecondsForOtherMachines);
  }
}

}  // namespace histo
