#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

namespace histo {

// Paths, one a line, read as they arrive. Both methods throw Error.
class FileList {
 public:
  explicit FileList(const std::string& path);  // "-" is stdin

  std::optional<std::string> next();

 private:
  struct Close {
    void operator()(std::FILE* stream) const;
  };

  std::string read_line();
  [[noreturn]] void refuse(const std::string& problem) const;

  std::string name_;
  std::unique_ptr<std::FILE, Close> stream_;
};

}  // namespace histo
