#include "device/ring.hpp"

#include <algorithm>
#include <utility>

#include "device/batch.hpp"
#include "device/stage_timer.hpp"

namespace histo {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
// `histo bench modes` is the source of these three; docs/h100.md has its figures.
constexpr size_t kDefaultSlotBytes = 8 * kMiB;
constexpr size_t kDefaultOutsideBytes = 32 * kMiB;
constexpr unsigned kDefaultStreams = 8;
constexpr size_t kPinnedBudget = 512 * kMiB - kPinnedResultBytes;
// A launch holds the ring for over 0.1 ms, and a small batch ends within a few launches. So half of the
// streams would always be idle, and all threads would wait for launches.
constexpr auto kLeastGatherTime = std::chrono::milliseconds(1);

}  // namespace

RingSettings RingSettings::of(const RunOptions& options, unsigned threads, size_t rings) {
  const Mode mode = options.mode.value_or(Mode::streams);
  RingSettings settings{.batch_per_image = mode == Mode::serial,
                        .wait_for_each_batch = mode != Mode::streams,
                        .batch_per_parcel = mode == Mode::serial || options.batch_bytes != 0};
  if (mode == Mode::streams) {
    settings.streams =
        options.streams != 0 ? std::min(options.streams, RunOptions::kMaxStreams) : kDefaultStreams;
  }
  // A slot for each thread to fill, and for each stream one that is being fetched.
  const size_t wanted_slots = threads + size_t{settings.streams};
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

// A batch, from its first parcel until its results are on the host.
class Ring::Flight {
 public:
  Flight(Ring& owner, DeviceStream& taken) : ring(owner), stream(taken), batch(*owner.device_) {}

  bool is_done() {
    if (has_landed_) return true;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    return lock && is_launched && (has_landed_ || stream.is_done());
  }

  bool has_bins_to_fetch() const { return !has_landed_ && batch.has_packed_bins(); }

  // It has been launched. Afterwards its stream is free.
  void land() {
    if (has_landed_) return;
    const StageTimer timer(ring.timeline_, stage::kWaitForGpu);
    const std::lock_guard lock(mutex_);
    if (has_landed_) return;
    const Bytes bytes = stream.wait();
    results.bytes.assign(bytes.begin(), bytes.end());
    if (const size_t size = bytes.empty() ? 0 : *reinterpret_cast<const uint32_t*>(bytes.data()); size != 0) {
      results.packed = std::make_unique_for_overwrite<char[]>(size);
      stream.read(batch.layout().packed, {reinterpret_cast<uint8_t*>(results.packed.get()), size});
    }
    pools.clear();
    oversized_payloads.clear();
    --ring.batches_in_flight_;
    has_landed_ = true;
  }

  Ring& ring;
  DeviceStream& stream;
  Batch batch;
  std::vector<std::vector<uint8_t>> oversized_payloads;
  std::vector<Pools::Hold> pools;
  std::atomic<bool> is_launched = false;
  BatchResults results;

 private:
  std::mutex mutex_;
  std::atomic<bool> has_landed_ = false;
};

class Ring::Delivery {
 public:
  std::shared_ptr<Flight> flight;
  uint64_t results = 0;
  std::mutex mutex;
  std::vector<Claim> claims;
  size_t delivered = 0;
};

Ring::Ring(std::unique_ptr<Device> device, const RingSettings& settings, Timeline* timeline)
    : device_(std::move(device)),
      settings_(settings),
      timeline_(timeline),
      slots_(*device_, settings.slot_bytes, settings.slots, timeline) {
  for (unsigned i = 0; i < settings.streams; ++i) streams_.push_back({nullptr, device_->open_stream()});
}

Ring::~Ring() = default;

Ring::Lease Ring::acquire() {
  Slots::Loan slot = slots_.borrow();
  Parcel parcel(slot->memory(), *device_);
  return {std::move(slot), std::move(parcel)};
}

Ring::Ticket Ring::submit(Lease lease) {
  was_used_ = true;
  Parcel::Sealed parcel = std::move(lease.parcel).seal();
  std::unique_lock lock(gathering_, std::try_to_lock);
  if (!lock) {
    const StageTimer timer(timeline_, stage::kWaitForGpu);
    lock.lock();
  }
  if (open_ && !open_->batch.has_room_for(parcel.layout)) launch();
  if (!open_) begin_batch();

  const ParcelLayout& placed = open_->batch.add(std::move(parcel.layout));
  if (!parcel.oversized_payload.empty())
    open_->oversized_payloads.push_back(std::move(parcel.oversized_payload));
  std::ranges::move(lease.pools, std::back_inserter(open_->pools));
  open_->stream.upload(*lease.slot, placed);
  auto ticket = std::make_shared<Delivery>();
  ticket->flight = open_;
  ticket->results = placed.results;
  ticket->claims = std::move(parcel.claims);

  // Pixels alone gain nothing by gathering. Files wait for more, as long as the device has enough to do.
  if (settings_.batch_per_parcel || !open_->batch.has_files() || is_time_to_launch()) launch();
  const std::shared_ptr<Flight> finished = flight_to_land();
  lock.unlock();
  lease.slot.reset();
  if (finished) finished->land();
  return ticket;
}

// Packed bins take long to come back, and every thread would wait while a new batch needs their stream.
std::shared_ptr<Ring::Flight> Ring::flight_to_land() const {
  for (const StreamUse& use : streams_) {
    if (use.last && use.last->has_bins_to_fetch() && use.last->is_done()) return use.last;
  }
  return nullptr;
}

void Ring::begin_batch() {
  auto use =
      std::ranges::find_if(streams_, [](const StreamUse& it) { return !it.last || it.last->is_done(); });
  is_backed_up_ = use == streams_.end();
  if (use == streams_.end()) use = streams_.begin();
  if (use->last) use->last->land();
  is_backed_up_ = false;
  open_ = use->last = std::make_shared<Flight>(*this, *use->stream);
  std::rotate(use, use + 1, streams_.end());
}

bool Ring::is_time_to_launch() const {
  if (std::chrono::steady_clock::now() - launched_at_ < kLeastGatherTime) return false;
  const auto is_running = [this](const StreamUse& it) {
    return it.last && it.last != open_ && !it.last->is_done();
  };
  return static_cast<size_t>(std::ranges::count_if(streams_, is_running)) < streams_.size() / 2;
}

void Ring::launch() {
  open_->stream.launch(open_->batch.layout());
  ++batches_in_flight_;
  launched_at_ = std::chrono::steady_clock::now();
  const std::shared_ptr<Flight> flight = std::move(open_);
  flight->is_launched = true;
  if (settings_.wait_for_each_batch) flight->land();
}

void Ring::flush() {
  const std::lock_guard lock(gathering_);
  if (open_) launch();
}

bool Ring::is_done(const Ticket& ticket) {
  Ring& ring = ticket->flight->ring;
  if (ticket->flight->is_launched) return ticket->flight->is_done();
  const std::unique_lock lock(ring.gathering_, std::try_to_lock);
  if (lock && ring.open_ && ring.is_time_to_launch()) ring.launch();
  return false;
}

const Ring::Flight& Ring::landed(const Ticket& ticket) {
  Flight& flight = *ticket->flight;
  if (!flight.is_launched) {
    const std::lock_guard lock(flight.ring.gathering_);
    if (!flight.is_launched) flight.ring.launch();
  }
  flight.land();
  return flight;
}

void Ring::await(const Ticket& ticket) {
  const BatchResults& results = landed(ticket).results;
  const std::lock_guard lock(ticket->mutex);
  for (; ticket->delivered < ticket->claims.size(); ++ticket->delivered)
    ticket->claims[ticket->delivered].deliver(results, ticket->results);
}

void Ring::await_receipt(const Ticket& ticket, const Receipt& receipt) {
  const std::lock_guard lock(ticket->mutex);
  for (size_t next = ticket->delivered; next < ticket->claims.size(); ++next) {
    if (ticket->claims[next].receipt.get() == &receipt) {
      ticket->claims[next].deliver(landed(ticket).results, ticket->results);
      ticket->delivered = next + 1;
    } else if (next > 0 && ticket->claims[next - 1].receipt.get() == &receipt) {
      return;
    }
  }
}

void Ring::drain(const CountOptions& options, const PoolReader& read) {
  flush();
  const std::lock_guard lock(gathering_);
  for (const StreamUse& use : streams_) {
    if (use.last) use.last->land();
  }
  pools_.drain(options, read);
}

}  // namespace histo
