#include "dataset/archive/lister.hpp"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "core/error.hpp"
#include "dataset/archive/members.hpp"

namespace histo {
namespace {

constexpr uint64_t kLeadBytes = uint64_t{16} << 20;
// What an entry is charged besides its bytes, which bounds the lead to 16,384 entries.
constexpr uint64_t kEntryBytes = 1024;

class ArchiveLister : public Lister {
 public:
  ArchiveLister(std::string path, Shard shard, const Limits& limits)
      : reader_([this, path = std::move(path), shard, limits] { read(path, shard, limits); }) {}

  ~ArchiveLister() override {
    {
      const std::lock_guard lock(mutex_);
      abandoned_ = true;
    }
    changed_.notify_all();
    reader_.join();
  }

  std::optional<Input> next() override {
    if (taken_.empty()) take_all_ready();
    if (taken_.empty()) return std::nullopt;
    Input input = std::move(taken_.front());
    taken_.pop_front();
    return input;
  }

 private:
  void take_all_ready() {
    std::unique_lock lock(mutex_);
    caller_waits_ = true;
    changed_.notify_all();
    changed_.wait(lock, [this] { return !ready_.empty() || finished_; });
    caller_waits_ = false;
    if (ready_.empty() && fault_) std::rethrow_exception(fault_);
    taken_.swap(ready_);
    ready_bytes_ = 0;
    changed_.notify_all();
  }

  void read(const std::string& path, Shard shard, const Limits& limits) {
    std::exception_ptr fault;
    try {
      read_members(
          path, shard, limits,
          {[this](uint64_t bytes) { wait_for_room(bytes); }, [this](Input input) { put(std::move(input)); }});
    } catch (...) {
      fault = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    fault_ = fault;
    finished_ = true;
    changed_.notify_all();
  }

  // A member larger than the lead is read only on demand, so that several archives never hold one each.
  std::unique_lock<std::mutex> wait_for_room(uint64_t bytes) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return abandoned_ || ready_bytes_ + bytes <= kLeadBytes || (caller_waits_ && ready_.empty());
    });
    if (abandoned_) throw Cancelled();
    return lock;
  }

  void put(Input input) {
    const auto lock = wait_for_room(0);
    ready_bytes_ += kEntryBytes + input.held_bytes();
    ready_.push_back(std::move(input));
    if (caller_waits_) changed_.notify_all();
  }

  std::deque<Input> taken_;  // the caller's own, so that it locks once for many entries
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Input> ready_;
  uint64_t ready_bytes_ = 0;
  bool caller_waits_ = false;
  bool finished_ = false;
  bool abandoned_ = false;
  std::exception_ptr fault_;
  std::thread reader_;
};

}  // namespace

std::unique_ptr<Lister> list_archive(std::string path, Shard shard, const Limits& limits) {
  return std::make_unique<ArchiveLister>(std::move(path), shard, limits);
}

}  // namespace histo
