#include "pipeline/look_ahead.hpp"

#include "device/stage_timer.hpp"

namespace histo {
namespace {

// About 50 MB of names.
constexpr size_t kMaxEntries = size_t{1} << 18;
// Members of compressed archives wait with their bytes.
constexpr uint64_t kMaxHeldBytes = uint64_t{64} << 20;
constexpr uint64_t kMaxTakenBytes = uint64_t{4} << 20;
// Entries are handed over in handfuls, to spare the lock and the wake-ups.
constexpr size_t kHandful = 64;

}  // namespace

LookAhead::LookAhead(std::unique_ptr<Lister> lister, Timeline* timeline)
    : lister_(std::move(lister)), timeline_(timeline), thread_([this] { list(); }) {}

LookAhead::~LookAhead() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_room_.notify_one();
  lister_->abandon();
  thread_.join();
}

bool LookAhead::is_full() const { return entries_.size() >= kMaxEntries || held_bytes_ >= kMaxHeldBytes; }

void LookAhead::list() {
  std::vector<Input> handful;
  for (bool at_end = false; !at_end; handful.clear()) {
    uint64_t bytes = 0;
    uint64_t to_come = 0;
    std::exception_ptr fault;
    try {
      const StageTimer timer(timeline_, stage::kList);
      while (!at_end && handful.size() < kHandful && bytes < kMaxTakenBytes) {
        std::optional<Input> input = lister_->next();
        at_end = !input;
        if (input) bytes += handful.emplace_back(std::move(*input)).held_bytes();
      }
      if (!at_end) to_come = lister_->entries_to_come();
    } catch (...) {
      fault = std::current_exception();
      at_end = true;
    }

    std::unique_lock lock(mutex_);
    entries_.insert(entries_.end(), std::move_iterator(handful.begin()), std::move_iterator(handful.end()));
    held_bytes_ += bytes;
    found_ += handful.size();
    to_come_ = to_come;
    all_found_ = at_end;
    fault_ = fault;
    has_entries_.notify_one();
    has_room_.wait(lock, [&] { return stopping_ || at_end || !is_full(); });
    if (stopping_) return;
  }
}

std::vector<Input> LookAhead::take(size_t most) {
  std::unique_lock lock(mutex_);
  has_entries_.wait(lock, [this] { return all_found_ || !entries_.empty(); });
  if (fault_) std::rethrow_exception(fault_);
  std::vector<Input> taken;
  taken.reserve(std::min(most, entries_.size()));
  uint64_t bytes = 0;
  for (; !entries_.empty() && taken.size() < most && bytes < kMaxTakenBytes; entries_.pop_front()) {
    bytes += taken.emplace_back(std::move(entries_.front())).held_bytes();
  }
  held_bytes_ -= bytes;
  // Not for every job: a full list lasts long, and each wake-up takes a core from a worker.
  if (!is_full() && entries_.size() <= kMaxEntries / 2) has_room_.notify_one();
  return taken;
}

LookAhead::Status LookAhead::status() const {
  const std::lock_guard lock(mutex_);
  return {found_, entries_.size(), to_come_, all_found_};
}

}  // namespace histo
