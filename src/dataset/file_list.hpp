#pragma once

#include <atomic>
#include <optional>
#include <string>

namespace histo {

// Paths, one a line, read as they arrive. Both methods throw Error.
class FileList {
 public:
  // "-" is stdin. Waiting for more ends with Cancelled once `cancel`, if there is one, is true.
  FileList(const std::string& path, const std::atomic<bool>* cancel);
  ~FileList();
  FileList(const FileList&) = delete;
  FileList& operator=(const FileList&) = delete;

  std::optional<std::string> next();
  // How often more has come through a pipe; 0 for a list that is a file.
  uint64_t arrivals() const { return arrivals_; }

 private:
  std::string read_line();
  void read_more();
  [[noreturn]] void refuse(const std::string& problem) const;

  std::string name_;
  const std::atomic<bool>* cancel_;
  int descriptor_;
  std::string buffer_;
  size_t used_ = 0;
  uint64_t arrivals_ = 0;
  bool at_end_ = false;
};

}  // namespace histo
