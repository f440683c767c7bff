#include "dataset/input.hpp"

#include "io/open_file.hpp"

namespace histo {

OpenInput open_input(const Input& input) {
  if (input.member) return {input.member, input.stamp.value_or(FileStamp{})};
  const auto file = std::make_shared<const OpenFile>(input.path);
  return {file, file->stamp()};
}

std::optional<FileStamp> stamp_of(const Input& input) {
  if (input.stamp) return input.stamp;
  struct stat status {};
  if (::stat(input.path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return stamp_from(status);
}

}  // namespace histo
