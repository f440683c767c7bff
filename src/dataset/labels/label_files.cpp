#include "dataset/labels/label_files.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "dataset/conventions.hpp"
#include "io/text.hpp"
#include "source/paths.hpp"

namespace histo {
namespace {

constexpr uint64_t kMostLabelBytes = 4096;

}  // namespace

// WebDataset's key ends at a name's first dot.
std::vector<std::string> label_paths_of(const std::string& image, const std::string& member) {
  const std::string_view name = base_name(image);
  const std::string folder = image.substr(0, image.size() - name.size());
  const std::string_view stem = PathParts(name).stem;
  std::vector<std::string> paths{fmt::format("{}{}.{}", folder, stem, member)};
  if (const size_t dot = stem.find('.'); dot != std::string_view::npos)
    paths.push_back(fmt::format("{}{}.{}", folder, stem.substr(0, dot), member));
  return paths;
}

std::string label_in_file(const File& file) try {
  const std::shared_ptr<const ByteSource> bytes = open_file(file, Access::whole).bytes;
  if (bytes->size() > kMostLabelBytes) throw FileError("it has over 4,096 bytes");
  std::string text(bytes->size(), '\0');
  bytes->read_at(0, {reinterpret_cast<uint8_t*>(text.data()), text.size()});
  if (text.find('\0') != std::string::npos || !is_utf8(text)) throw FileError("it is not UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  constexpr std::string_view kSpaces = " \t\r\n";
  text.erase(text.find_last_not_of(kSpaces) + 1);
  return text.erase(0, text.find_first_not_of(kSpaces));
} catch (const FileError& error) {
  throw FileError(fmt::format("its label {}: {}", base_name(file.path), error.what()));
}

bool MemberLabels::is_label(std::string_view name) const {
  return are_wanted() && name.size() > member_.size() && name.ends_with(member_) &&
         name[name.size() - member_.size() - 1] == '.';
}

void MemberLabels::add(const File& label) {
  if (missed_.contains(std::hash<std::string>()(label.path))) {
    throw Error(label.path +
                " comes too long after its image in a tar that is read only once: save the tar " +
                "to a file, or make it with `tar --sort=name`");
  }
  try {
    labels_[label.path] = {label_in_file(label)};
  } catch (const FileError& error) {
    labels_[label.path] = {error.what(), true};
  }
}

std::string MemberLabels::label_of(const std::string& image, bool may_come_later) {
  for (const std::string& path : label_paths_of(image, member_)) {
    if (const auto found = labels_.find(path); found != labels_.end()) {
      if (found->second.is_fault) throw FileError(found->second.text);
      return found->second.text;
    }
    if (may_come_later) missed_.insert(std::hash<std::string>()(path));
  }
  return {};
}

}  // namespace histo
