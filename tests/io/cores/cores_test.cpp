#include "io/cores.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace histo {
namespace {

namespace fs = std::filesystem;

class Quota : public testing::Test {
 protected:
  ~Quota() override { fs::remove_all(root_); }

  void write(const std::string& path, const std::string& text) {
    fs::create_directories(fs::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text << '\n';
  }
  void write_v1(const std::string& folder, int quota) {
    write(folder + "/cpu.cfs_quota_us", std::to_string(quota));
    write(folder + "/cpu.cfs_period_us", "100000");
  }
  std::optional<unsigned> cores() const { return cores_in_quota(root_); }

 private:
  const std::string root_ = fs::temp_directory_path() / ("histo-quota-" + std::to_string(getpid()));
};

constexpr const char* kV2Mount =
    "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate";

TEST_F(Quota, IsNoneWithoutCgroups) { EXPECT_EQ(cores(), std::nullopt); }

TEST_F(Quota, OfAContainerIsRoundedUp) {
  write("/proc/self/mountinfo", kV2Mount);
  write("/proc/self/cgroup", "0::/");
  write("/sys/fs/cgroup/cpu.max", "max 100000");
  EXPECT_EQ(cores(), std::nullopt);
  write("/sys/fs/cgroup/cpu.max", "250000 100000");
  EXPECT_EQ(cores(), 3);
  write("/sys/fs/cgroup/cpu.max", "1000 100000");
  EXPECT_EQ(cores(), 1);
}

TEST_F(Quota, IsTheLeastOfNestedGroups) {
  write("/proc/self/mountinfo", kV2Mount);
  write("/proc/self/cgroup", "0::/pods/pod:1/job");
  write("/sys/fs/cgroup/pods/cpu.max", "800000 100000");
  write("/sys/fs/cgroup/pods/pod:1/cpu.max", "200000 50000");
  write("/sys/fs/cgroup/pods/pod:1/job/cpu.max", "600000 100000");
  write("/sys/fs/cgroup/pods/other/cpu.max", "100000 100000");
  EXPECT_EQ(cores(), 4);
}

TEST_F(Quota, OfVersion1IsFoundBelowTheTopOfItsMount) {
  write("/proc/self/mountinfo",
        "31 23 0:27 /docker/a /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 23 0:28 /docker/a /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
        "33 23 0:28 /docker/ab /mnt/other ro - cgroup cgroup rw,cpu,cpuacct\n"
        "34 23 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw");
  write("/proc/self/cgroup", "3:cpuset:/docker/a\n2:cpu,cpuacct:/docker/a/job\n0::/");
  write_v1("/mnt/other", 100000);
  write_v1("/sys/fs/cgroup/cpu,cpuacct", -1);
  EXPECT_EQ(cores(), std::nullopt);
  write_v1("/sys/fs/cgroup/cpu,cpuacct", 500000);
  EXPECT_EQ(cores(), 5);
  write_v1("/sys/fs/cgroup/cpu,cpuacct/job", 200000);
  EXPECT_EQ(cores(), 2);
}

TEST(UsableCores, FollowTheAffinityMask) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(usable_cores(), 1);
  sched_setaffinity(0, sizeof all, &all);
  EXPECT_EQ(usable_cores(), std::min<unsigned>(CPU_COUNT(&all), cores_in_quota("").value_or(CPU_SETSIZE)));
}

}  // namespace
}  // namespace histo
