#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace histo::test {

// A temporary folder of numbered files.
class Dataset {
 public:
  Dataset() : path_(std::filesystem::temp_directory_path() / "histo-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ~Dataset() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  void add(const std::vector<uint8_t>& file, const std::string& ending = ".jpg") {
    last_ = path_ + "/" + std::to_string(100000 + size_++) + ending;
    add_companion(file, "");
  }

  // Of the last file.
  template <typename Content>
  void add_companion(const Content& file, const std::string& ending) {
    std::ofstream(last_ + ending, std::ios::binary)
        .write(reinterpret_cast<const char*>(file.data()), static_cast<std::streamsize>(file.size()));
  }

  const std::string& path() const { return path_; }
  size_t size() const { return size_; }

 private:
  std::string path_;
  std::string last_;
  size_t size_ = 0;
};

}  // namespace histo::test
