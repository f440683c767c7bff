#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/bytes.hpp"
#include "count/gpu/team.hpp"

namespace histo {

// Tells one decoder's specs from another's.
using SpecKind = const void*;

template <typename Spec>
SpecKind kind_of_spec() {
  static char address = 0;
  return &address;
}

// For each of a decoder's splits.
using TeamCounts = std::array<uint32_t, kMaxSplits>;

// What launching some specs of one kind takes.
struct Workload {
  SpecKind kind = nullptr;
  TeamCounts teams{};
  uint32_t demand = 0;  // see shared_bytes()
  Turn turn = Turn::decoders;

  // Gives the first teams of the other's specs.
  TeamCounts add(const Workload& other);
};

// Specs of one kind, as the bytes that a device will read.
class SpecList {
 public:
  template <typename Spec>
  void add(const Spec& spec, const TeamCounts& teams, uint32_t demand = 0) {
    static_assert(offsetof(Spec, head) == 0);
    spec_bytes_ = sizeof spec;
    Workload workload{kind_of_spec<Spec>(), teams, demand};
    if constexpr (requires { Spec::kTurn; }) workload.turn = Spec::kTurn;
    append({reinterpret_cast<const uint8_t*>(&spec), sizeof spec}, workload, spec.head);
  }
  // Those of a file's part, whose memory and target `place` gives.
  void add(const SpecList& part, const SpecHead& place);

  const Workload& workload() const { return workload_; }
  size_t count() const { return bytes_.size() / spec_bytes_; }
  Bytes bytes() const { return bytes_; }

 private:
  void append(Bytes specs, const Workload& workload, SpecHead place);

  Workload workload_;
  size_t spec_bytes_ = 1;
  std::vector<uint8_t> bytes_;
};

// One decoder's specs in one parcel. Offsets are in a stream's work memory.
struct ParcelSpecs {
  uint32_t first_team[kMaxSplits];  // in the batch
  uint64_t count;
  uint64_t specs;
  uint64_t payload;
  uint64_t scratch;
  uint64_t results;
  uint64_t tables;
};

// One decoder's specs in a batch, as the device addresses them.
struct BatchSpecs {
  const ParcelSpecs* parcels;
  uint32_t parcel_count;
  uint8_t* work;
  uint8_t* pools;
  uint64_t packed;  // see BatchLayout
};

// Does the share of team number `index`.
template <typename Spec, typename Stage, typename Team>
HISTO_SHARED void run_team(const Stage& stage, const Team& team, uint32_t index, const BatchSpecs& batch,
                           typename Stage::Shared& shared) {
  const auto parcel_has_begun = [&](unsigned i) {
    return batch.parcels[i].first_team[Stage::kSplit] <= index;
  };
  const ParcelSpecs& parcel = batch.parcels[partition_point(batch.parcel_count, parcel_has_begun) - 1];
  index -= parcel.first_team[Stage::kSplit];
  uint8_t* work = batch.work;
  const auto* specs = reinterpret_cast<const Spec*>(work + parcel.specs);
  const auto spec_has_begun = [&](unsigned i) { return specs[i].head.first_team[Stage::kSplit] <= index; };
  const Spec& spec = specs[partition_point(static_cast<unsigned>(parcel.count), spec_has_begun) - 1];
  const Memory memory{work + parcel.payload + spec.head.payload,
                      work + parcel.scratch + spec.head.scratch,
                      work + parcel.results,
                      work + parcel.tables,
                      batch.pools,
                      reinterpret_cast<char*>(work + batch.packed),
                      reinterpret_cast<uint32_t*>(work)};
  stage(team, spec, index - spec.head.first_team[Stage::kSplit], memory, shared);
}

template <typename Stage>
constexpr uint32_t kThreadsOf = kTeamSize;

template <typename Stage>
requires(Stage::kThreads < kTeamSize) constexpr uint32_t kThreadsOf<Stage> = Stage::kThreads;

// The shared memory that a team needs. A stage may do without some, by the largest `demand` of the specs.
template <typename Stage>
size_t shared_bytes(uint32_t demand) {
  if constexpr (requires { Stage::spare_bytes(demand); }) {
    return sizeof(typename Stage::Shared) - Stage::spare_bytes(demand);
  } else {
    return sizeof(typename Stage::Shared);
  }
}

}  // namespace histo
