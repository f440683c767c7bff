#pragma once

#include <optional>
#include <string>

#include "dataset/listing.hpp"
#include "dataset/paths/labelled_list.hpp"

namespace histo {

// Paths, one a line, read as they arrive. Throws Error.
class FileList {
 public:
  // "-" is stdin. Waiting for more ends with Cancelled once the listing is unwanted.
  FileList(const std::string& path, const Listing& listing);
  ~FileList();
  FileList(const FileList&) = delete;
  FileList& operator=(const FileList&) = delete;

  // Below --root, if the line is relative.
  std::optional<Input> next();
  // How often more has come through a pipe; 0 for a list that is a file.
  uint64_t arrivals() const { return arrivals_; }
  // A guess, from the bytes that are known to be left.
  uint64_t lines_to_come() const;

 private:
  Input located(const std::string& line) const;
  std::string read_line();
  void read_more();
  [[noreturn]] void refuse(const std::string& problem) const;

  std::string name_;
  const Listing& listing_;
  LabelledList labels_;
  int descriptor_;
  std::string buffer_;
  size_t used_ = 0;
  std::optional<uint64_t> file_size_;  // unless it is a pipe or a terminal
  uint64_t bytes_read_ = 0;
  uint64_t lines_given_ = 0;
  uint64_t arrivals_ = 0;
  bool at_end_ = false;
};

}  // namespace histo
