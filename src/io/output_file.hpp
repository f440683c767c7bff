#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace histo {

// The reader of a pipe has gone, as `head` does.
class ClosedPipe : public Error {
 public:
  ClosedPipe() : Error("the reader closed the pipe") {}
};

// Throws Error, which calls the destination `name`.
void write_all(int descriptor, std::string_view bytes, std::string_view name);
// Without regard to case.
bool has_extension(std::string_view path, std::string_view extension);

// A file that appears whole at commit(), or not at all. A pipe or a device is written directly.
// Every method throws Error.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

  // Where the bytes lie until commit(); empty for a pipe or a device.
  const std::string& draft_path() const { return draft_; }
  // The names that this output takes, which a scan of their folder must pass over.
  std::vector<std::string> paths() const { return {path_, draft_}; }

 private:
  void flush();
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;  // `path_` with links followed
  std::string draft_;
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace histo
