#include "dataset/paths/busy_folders.hpp"

#include <dirent.h>

#include <cerrno>
#include <ctime>

#include "io/open_file.hpp"

namespace histo {
namespace {

constexpr size_t kMostBytes = size_t{16} << 20;
// A folder takes some 32 bytes a name, and 16 names are read in the time of one file's four calls.
constexpr uint64_t kFolderBytesPerFile = 512;
// A second change within one tick of a file system's clock leaves the folder's stamp as it is.
constexpr time_t kLongestTickSeconds = 2;

std::optional<FolderSidecars> read_sidecars(const std::string& folder) {
  DIR* stream = ::opendir(folder.c_str());
  if (stream == nullptr) return std::nullopt;
  std::optional<FolderSidecars> sidecars(std::in_place);
  for (errno = 0; const dirent* entry = ::readdir(stream); errno = 0) sidecars->note(entry->d_name);
  if (errno != 0) sidecars.reset();
  ::closedir(stream);
  return sidecars;
}

}  // namespace

void BusyFolders::find_companions_of(Input& file, uint64_t arrival) {
  const std::string_view prefix = std::string_view(file.path).substr(0, file.path.rfind('/') + 1);
  auto place = folders_.find(prefix);
  if (place == folders_.end()) {
    bytes_ += prefix.size() + sizeof(*place);
    if (bytes_ > kMostBytes) *this = {};
    place = folders_.emplace(prefix, Folder{}).first;
  }
  Folder& folder = place->second;
  ++folder.files;
  if (folder.sidecars ? folder.arrival != arrival : folder.files >= folder.files_at_next_look) {
    look_at(place->first + '.', folder, arrival != 0);
    folder.arrival = arrival;
  }
  if (folder.sidecars) file.companions = folder.sidecars->companions_of(file.path);
}

void BusyFolders::look_at(const std::string& path, Folder& folder, bool may_change) {
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (folder.sidecars) {
    if (!exists || stamp_from(status) != folder.stamp) folder = {};
    return;
  }
  folder.files_at_next_look = 2 * folder.files;
  if (!exists || folder.files < status.st_size / kFolderBytesPerFile) return;
  if (may_change && std::time(nullptr) - status.st_ctime <= kLongestTickSeconds) return;
  folder.stamp = stamp_from(status);
  folder.sidecars = read_sidecars(path);
}

}  // namespace histo
