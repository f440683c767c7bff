#include "dataset/archive/lister.hpp"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "core/error.hpp"
#include "dataset/archive/zip/lister.hpp"

namespace histo {
namespace {

// What an entry is charged besides its bytes, which bounds the lead to 16,384 entries.
constexpr uint64_t kEntryBytes = 1024;
constexpr uint64_t kBytesWorthAWakeUp = 64 * kEntryBytes;

class ArchiveLister : public Lister {
 public:
  explicit ArchiveLister(ArchiveInOrder archive)
      : reader_([this, archive = std::move(archive)] { read(archive); }) {}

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
    ++given_;
    return input;
  }

  uint64_t entries_to_come() const override { return std::max<uint64_t>(expected_, given_) - given_; }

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

  void read(const ArchiveInOrder& archive) {
    std::exception_ptr fault;
    try {
      read_members(archive, {[this](uint64_t entries) { expected_ = entries; },
                             [this](uint64_t bytes) { wait_for_room(bytes); },
                             [this](Input input) { put(std::move(input)); }});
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
    while (!abandoned_ && ready_bytes_ + bytes > kLeadBytes && !(caller_waits_ && ready_.empty())) {
      changed_.notify_all();
      changed_.wait(lock);
    }
    if (abandoned_) throw Cancelled();
    return lock;
  }

  void put(Input input) {
    const auto lock = wait_for_room(0);
    ready_bytes_ += kEntryBytes + input.held_bytes();
    ready_.push_back(std::move(input));
    if (caller_waits_ && ready_bytes_ >= kBytesWorthAWakeUp) changed_.notify_all();
  }

  std::deque<Input> taken_;  // the caller's own, so that it locks once for many entries
  uint64_t given_ = 0;
  std::atomic<uint64_t> expected_ = 0;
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

std::unique_ptr<Lister> list_archive(ArchiveInOrder archive, bool is_zip) {
  return (is_zip ? zip::list_by_directory : list_in_order)(std::move(archive));
}

std::unique_ptr<Lister> list_in_order(ArchiveInOrder archive) {
  return std::make_unique<ArchiveLister>(std::move(archive));
}

}  // namespace histo
