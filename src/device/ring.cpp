#include "device/ring.hpp"

#include <algorithm>

#include "device/stage_timer.hpp"

namespace histo {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
// `histo bench modes` is the source of these three; docs/h100.md has its figures.
constexpr size_t kDefaultSlotBytes = 8 * kMiB;
constexpr size_t kDefaultOutsideBytes = 32 * kMiB;
constexpr unsigned kDefaultStreams = 8;
constexpr size_t kPinnedBudget = 512 * kMiB;

}  // namespace

RingSettings RingSettings::of(const RunOptions& options, unsigned threads, size_t rings) {
  const Mode mode = options.mode.value_or(Mode::streams);
  RingSettings settings{.batch_per_image = mode == Mode::serial,
                        .wait_for_each_batch = mode != Mode::streams};
  if (mode == Mode::streams) {
    settings.streams =
        options.streams != 0 ? std::min(options.streams, RunOptions::kMaxStreams) : kDefaultStreams;
  }
  // A slot for each thread to fill, and for each stream one that is running and one that is queued.
  const size_t wanted_slots = threads + 2 * size_t{settings.streams};
  const size_t budget = kPinnedBudget / rings;
  const auto bounded = [&](size_t otherwise) {
    return std::clamp(options.batch_bytes != 0 ? options.batch_bytes : otherwise, RunOptions::kMinBatchBytes,
                      RunOptions::kMaxBatchBytes);
  };
  settings.slot_bytes = bounded(std::min(kDefaultSlotBytes, budget / wanted_slots));
  settings.outside_bytes = bounded(kDefaultOutsideBytes);
  settings.slots = std::clamp<size_t>(budget / settings.slot_bytes, 2, wanted_slots);
  return settings;
}

class Ring::Flight {
 public:
  Flight(Ring& owner, Slot& taken, Batch filled)
      : ring(owner), slot(taken), batch(std::move(filled)), layout(batch->seal()) {}

  Ring& ring;
  Slot& slot;
  std::mutex mutex;
  std::optional<Batch> batch;  // until it has been delivered
  const BatchLayout layout;
};

Ring::Ring(std::unique_ptr<Device> device, const RingSettings& settings, Timeline* timeline)
    : device_(std::move(device)), settings_(settings), timeline_(timeline) {}

Ring::~Ring() = default;

size_t Ring::batches_in_flight() const {
  const std::lock_guard lock(mutex_);
  return in_flight_.size();
}

Ring::Lease Ring::acquire() {
  std::unique_lock lock(mutex_);
  while (free_.empty() && slots_begun_ >= settings_.slots && !in_flight_.empty()) {
    const Ticket oldest = in_flight_.front();
    lock.unlock();
    finish(*oldest);
    lock.lock();
  }
  if (!free_.empty()) {
    Slot* slot = free_.back();
    free_.pop_back();
    return {*this, *slot};
  }
  // Pinning is slow, so slots are made only when they are needed.
  ++slots_begun_;
  lock.unlock();
  std::unique_ptr<Slot> slot = device_->make_slot(settings_.slot_bytes);
  lock.lock();
  return {*this, *slots_.emplace_back(std::move(slot))};
}

void Ring::give_back(Slot* slot) {
  const std::lock_guard lock(mutex_);
  free_.push_back(slot);
}

Ring::Ticket Ring::submit(Lease lease) {
  was_used_ = true;
  // After a fault the slot is not given back: the device may still be reading it.
  auto flight = std::make_shared<Flight>(*this, *lease.slot_.release(), std::move(lease.batch_));
  std::unique_lock turn(one_batch_at_a_time_, std::defer_lock);
  if (settings_.wait_for_each_batch) {
    const StageTimer timer(timeline_, stage::kWaitForGpu);
    turn.lock();
  }
  flight->slot.submit(flight->layout);
  {
    const std::lock_guard lock(mutex_);
    in_flight_.push_back(flight);
  }
  if (settings_.wait_for_each_batch) finish(*flight);
  return flight;
}

bool Ring::is_done(const Ticket& ticket) {
  const std::unique_lock lock(ticket->mutex, std::try_to_lock);
  return lock && (!ticket->batch || ticket->slot.is_done());
}

void Ring::await(const Ticket& ticket) { ticket->ring.finish(*ticket); }

void Ring::finish(Flight& flight) {
  std::unique_lock flight_lock(flight.mutex, std::defer_lock);
  {
    const StageTimer timer(timeline_, stage::kWaitForGpu);
    flight_lock.lock();
    if (!flight.batch) return;
    flight.slot.wait();
  }
  flight.batch->deliver(flight.layout);
  flight.batch.reset();
  const std::lock_guard lock(mutex_);
  in_flight_.remove_if([&](const Ticket& ticket) { return ticket.get() == &flight; });
  free_.push_back(&flight.slot);
}

std::optional<uint64_t> Ring::pool_for(const PoolKey& key) {
  if (settings_.batch_per_image) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto known = pools_.find(key);
  if (known != pools_.end()) return known->second;
  return pools_[key] = device_->add_pool(key.counters());
}

void Ring::drain(const CountOptions& options, Totals& totals) {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, offset] : pools_) {
    if (offset)
      totals.add_samples(key.format, key.counts(device_->take_pool(*offset, key.counters()), options));
  }
}

}  // namespace histo
