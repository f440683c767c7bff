#include "codec/memory_budget.hpp"

#include <algorithm>

namespace histo {
namespace {

// Every thread may use this much without asking, which keeps small images off the lock.
constexpr uint64_t kAllowance = uint64_t{1} << 20;

}  // namespace

MemoryBudget::Lease::Lease(MemoryBudget& budget, uint64_t bytes)
    : budget_(budget), bytes_(bytes <= kAllowance ? 0 : std::min(bytes, budget.total_)) {
  if (bytes_ == 0) return;
  std::unique_lock lock(budget_.mutex_);
  const uint64_t ticket = budget_.next_ticket_++;
  budget_.changed_.wait(lock, [&] { return ticket == budget_.now_serving_ && bytes_ <= budget_.free_; });
  budget_.free_ -= bytes_;
  ++budget_.now_serving_;
  budget_.changed_.notify_all();
}

MemoryBudget::Lease::~Lease() {
  if (bytes_ == 0) return;
  const std::lock_guard lock(budget_.mutex_);
  budget_.free_ += bytes_;
  budget_.changed_.notify_all();
}

}  // namespace histo
