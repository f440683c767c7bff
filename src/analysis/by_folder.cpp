#include "analysis/by_folder.hpp"

namespace histo {
namespace {

constexpr size_t kMaxOpenFolders = 32;

std::string folder_of(const FileRecord& record) {
  const std::string& path = record.path;
  size_t end = record.root_length > 0 ? path.find('/', record.root_length) : std::string::npos;
  if (end == std::string::npos) end = path.rfind('/');
  if (end == std::string::npos) return ".";
  return path.substr(0, std::max<size_t>(end, 1));
}

}  // namespace

std::function<void()> ByFolder::prepare(std::span<const FileRecord> records) {
  return [this, records] {
    for (const FileRecord& record : records) add(record);
  };
}

void ByFolder::add(const FileRecord& record) {
  FolderResult& folder = folders_[folder_of(record)];
  if (record.outcome != Outcome::counted) {
    ++(record.outcome == Outcome::failed ? folder.failed : folder.skipped);
    return;
  }
  ++folder.counted;
  if (open_.size() == kMaxOpenFolders && !open_.contains(&folder)) pack();
  open_[&folder].add_image(record.image.format, record.channels);
}

void ByFolder::pack() {
  for (auto& [folder, totals] : open_) {
    for (const Group& group : folder->groups) totals.add_group(group);
    folder->groups = totals.groups();
  }
  open_.clear();
}

std::vector<FolderResult> ByFolder::finish() {
  pack();
  std::vector<FolderResult> results;
  for (auto& [name, folder] : folders_) {
    folder.folder = name;
    if (folder.counted + folder.failed > 0) results.push_back(std::move(folder));
  }
  return results;
}

}  // namespace histo
