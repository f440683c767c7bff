#pragma once

#include <filesystem>
#include <list>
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

// The file that writing to `path` would reach, through any links. It need not exist.
std::filesystem::path behind_links(const std::string& path);
// Throws Error, which names the folder, if no file can be made beside the one that `path` leads to.
void require_writable_folder(const std::string& path);

// One of a run's Outputs. A pipe or a device is written directly. Every method throws Error.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);

  // Where the bytes lie until they are committed; empty for a pipe or a device.
  const std::string& draft_path() const { return draft_; }

 private:
  friend class Outputs;

  void flush();
  void finish();
  void replace_target();
  void restore_target() noexcept;
  [[noreturn]] void fail() const;

  std::string path_;
  std::filesystem::path target_;  // `path_` with links followed
  std::string draft_;
  bool target_existed_ = false;
  std::string former_;  // a second name of the file that was replaced
  int descriptor_ = -1;
  std::string buffer_;
};

// The files of one run. All appear whole at commit(), or none does. Every method throws Error.
class Outputs {
 public:
  // Opens it at once, so that a file that cannot be written stops a job before the work.
  OutputFile& add(const std::string& path);
  // The names that the files take, which a scan of their folder must pass over.
  std::vector<std::string> paths() const;
  void commit();

 private:
  std::list<OutputFile> files_;
};

}  // namespace histo
