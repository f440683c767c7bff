#pragma once

#include <map>

#include "dataset/companions.hpp"

namespace histo {

// Finds the companions of files that are named one by one. Asking for a file's sidecars takes four system
// calls, so a folder's names are read instead once the calls have cost about as much as that does.
class BusyFolders {
 public:
  // Leaves them unset, for a worker to ask, if the file's folder has not been read. `arrival` rises whenever
  // the names may be of files that were made after the last call.
  void find_companions_of(Input& file, uint64_t arrival);

 private:
  struct Folder {
    uint64_t files = 0;
    uint64_t files_at_next_look = 8;
    std::optional<FolderSidecars> sidecars;
    FileStamp stamp;       // when they were read
    uint64_t arrival = 0;  // for which they are known to hold
  };

  static void look_at(const std::string& path, Folder& folder, bool may_change);

  std::map<std::string, Folder, std::less<>> folders_;
  size_t bytes_ = 0;
};

}  // namespace histo
