#include "dataset/archive/member_memory.hpp"

#include <chrono>

namespace histo {
namespace {

constexpr std::chrono::milliseconds kPause{50};
constexpr int kMostIdlePauses = 40;

}  // namespace

MemberMemory::Hold MemberMemory::reserve(uint64_t bytes, const std::function<void()>& stop) {
  std::unique_lock lock(mutex_);
  for (int idle = 0; reserved_ > 0 && reserved_ + bytes > total_ && idle < kMostIdlePauses;) {
    stop();
    released_.wait_for(lock, kPause);
    idle = users_ == 0 ? idle + 1 : 0;
  }
  return hold(reserved_, bytes);
}

MemberMemory::Hold MemberMemory::use() {
  const std::lock_guard lock(mutex_);
  return hold(users_, 1);
}

MemberMemory::Hold MemberMemory::hold(uint64_t& counter, uint64_t amount) {
  counter += amount;
  return {this, [self = shared_from_this(), &counter, amount](const void*) {
            const std::lock_guard lock(self->mutex_);
            counter -= amount;
            self->released_.notify_all();
          }};
}

}  // namespace histo
