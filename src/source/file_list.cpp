#include "source/file_list.hpp"

#include <climits>
#include <string_view>

#include "core/error.hpp"
#include "source/open_file.hpp"

namespace histo {

void FileList::Close::operator()(std::FILE* stream) const {
  if (stream != stdin) std::fclose(stream);
}

FileList::FileList(const std::string& path)
    : name_(path == "-" ? "on stdin" : path), stream_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe")) {
  if (!stream_) refuse("cannot be opened: " + system_reason());
}

std::optional<std::string> FileList::next() {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (std::feof(stream_.get()) == 0) {
    std::string line = read_line();
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (line.find_first_not_of(" \t") != std::string::npos) return line;
  }
  return std::nullopt;
}

std::string FileList::read_line() {
  std::string line;
  for (int c = 0; (c = getc_unlocked(stream_.get())) != EOF && c != '\n' && c != '\r';) {
    if (c == 0) refuse("holds zero bytes, as UTF-16 text does: save it as UTF-8, one path a line");
    if (line.size() == PATH_MAX) refuse("has a line too long to be a path: give one path a line");
    line.push_back(static_cast<char>(c));
  }
  if (std::ferror(stream_.get()) != 0) refuse("cannot be read: " + system_reason());
  return line;
}

void FileList::refuse(const std::string& problem) const {
  throw Error("the file list " + name_ + " " + problem);
}

}  // namespace histo
