#include "device/spec_list.hpp"

#include <algorithm>
#include <cstring>

namespace histo {

TeamCounts Workload::add(const Workload& other) {
  const TeamCounts first = teams;
  kind = other.kind;
  turn = other.turn;
  for (size_t split = 0; split < kMaxSplits; ++split) teams[split] += other.teams[split];
  demand = std::max(demand, other.demand);
  return first;
}

void SpecList::add(const SpecList& part, const SpecHead& place) {
  spec_bytes_ = part.spec_bytes_;
  append(part.bytes_, part.workload_, place);
}

void SpecList::append(Bytes specs, const Workload& workload, SpecHead place) {
  const TeamCounts first = workload_.add(workload);
  size_t at = bytes_.size();
  bytes_.insert(bytes_.end(), specs.begin(), specs.end());
  for (; at < bytes_.size(); at += spec_bytes_) {
    std::memcpy(place.first_team, &bytes_[at], sizeof place.first_team);
    for (size_t split = 0; split < kMaxSplits; ++split) place.first_team[split] += first[split];
    std::memcpy(&bytes_[at], &place, sizeof place);
  }
}

}  // namespace histo
