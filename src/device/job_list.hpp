#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/bytes.hpp"
#include "device/team.hpp"

namespace histo {

// Tells one decoder's jobs from another's.
using JobKind = const void*;

template <typename Job>
JobKind kind_of_job() {
  static char address = 0;
  return &address;
}

// For each of a decoder's splits.
using TeamCounts = std::array<uint32_t, kMaxSplits>;

// What launching some jobs of one kind takes.
struct Workload {
  JobKind kind = nullptr;
  TeamCounts teams{};
  uint32_t demand = 0;  // see shared_bytes()

  // Gives the first teams of the other's jobs.
  TeamCounts add(const Workload& other);
};

// Jobs of one kind, as the bytes that a device will read.
class JobList {
 public:
  template <typename Job>
  void add(Job job, const TeamCounts& teams, uint32_t demand = 0) {
    static_assert(offsetof(Job, head) == 0);
    job.head = {};
    job_bytes_ = sizeof job;
    append({reinterpret_cast<const uint8_t*>(&job), sizeof job}, {kind_of_job<Job>(), teams, demand}, {});
  }
  // Those of a file's part, whose memory and target `place` gives.
  void add(const JobList& part, const JobHead& place);

  const Workload& workload() const { return workload_; }
  size_t count() const { return bytes_.size() / job_bytes_; }
  Bytes bytes() const { return bytes_; }

 private:
  void append(Bytes jobs, const Workload& workload, JobHead place);

  Workload workload_;
  size_t job_bytes_ = 1;
  std::vector<uint8_t> bytes_;
};

}  // namespace histo
