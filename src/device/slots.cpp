#include "device/slots.hpp"

#include "device/stage_timer.hpp"

namespace histo {

void Slots::Return::operator()(Slot* slot) const {
  const std::lock_guard lock(slots->mutex_);
  slots->returned_.emplace_back(slot);
}

Slots::Loan Slots::borrow() {
  std::unique_lock lock(mutex_);
  const bool is_free = !returned_.empty() && returned_.front()->is_free();
  // Pinning is slow, so slots are made only when they are needed.
  if (returned_.empty() || (!is_free && made_ < count_)) {
    ++made_;
    lock.unlock();
    return {device_.make_slot(bytes_).release(), {this}};
  }
  Loan loan(returned_.front().release(), {this});
  returned_.pop_front();
  lock.unlock();
  if (!is_free) {
    const StageTimer timer(timeline_, stage::kWaitForGpu);
    loan->wait();
  }
  return loan;
}

}  // namespace histo
