#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace histo::test {

// Runs a test in an empty folder of its own.
class InTemporaryFolder : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(former_);
    std::filesystem::remove_all(folder_);
  }

  static void save(const std::string& path, const std::string& bytes) { std::ofstream(path) << bytes; }
  static std::string load(const std::string& path) {
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  }

  static std::set<std::string> listing() {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(".")) names.insert(entry.path().filename());
    return names;
  }

 private:
  std::filesystem::path former_ = std::filesystem::current_path();
  std::string folder_ = std::filesystem::absolute(std::filesystem::temp_directory_path() / "histo-XXXXXX");
};

}  // namespace histo::test
