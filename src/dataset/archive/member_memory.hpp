#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace histo {

// Shares a fixed amount of memory among the large members that are unpacked at one time.
class MemberMemory : public std::enable_shared_from_this<MemberMemory> {
 public:
  // Lasts until its last copy goes.
  using Hold = std::shared_ptr<const void>;

  explicit MemberMemory(uint64_t bytes) : total_(bytes) {}

  uint64_t total() const { return total_; }
  // Waits until the bytes are free, and calls `stop` meanwhile, which may throw. The caller must have no
  // large member open. Members that nobody has open may be waiting for this one, so they delay it only
  // briefly.
  Hold reserve(uint64_t bytes, const std::function<void()>& stop);
  // Says that a member which has reserved memory is open.
  Hold use();

 private:
  Hold hold(uint64_t& counter, uint64_t amount);

  const uint64_t total_;
  std::mutex mutex_;
  std::condition_variable released_;
  uint64_t reserved_ = 0;
  uint64_t users_ = 0;
};

}  // namespace histo
