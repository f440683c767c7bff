#include "pipeline/gpu_supply.hpp"

#include "core/error.hpp"
#include "device/stage_timer.hpp"

namespace histo {
namespace {

// Starting and stopping CUDA takes a good part of this, and a run cannot end while it starts.
constexpr double kSecondsWorthAGpu = 1.0;

}  // namespace

GpuSupply::GpuSupply(const RunOptions& options, unsigned threads, DeviceFactory factory, Timeline* timeline)
    : options_(options), threads_(threads), factory_(std::move(factory)), timeline_(timeline) {
  if (options.device == DeviceChoice::cpu) return;
  if (options.device == DeviceChoice::cuda || options.mode || options.decode == DecodeChoice::gpu) {
    open();
  } else {
    is_optional_ = true;
    is_undecided_ = options.decode != DecodeChoice::cpu;
  }
}

void GpuSupply::consider(double seconds_of_jpeg_decoding_left) {
  if (!is_undecided_ || seconds_of_jpeg_decoding_left < kSecondsWorthAGpu) return;
  is_undecided_ = false;
  opening_ = std::async(std::launch::async, [this] { open(); });
}

void GpuSupply::open() {
  const RingSettings alone = RingSettings::of(options_, threads_);
  std::vector<std::unique_ptr<Device>> devices;
  try {
    const StageTimer timer(timeline_, stage::kCudaStart);
    devices = factory_({options_.gpus, alone.streams, alone.wait_for_each_batch, timeline_});
  } catch (const DeviceError&) {
    if (options_.device == DeviceChoice::cuda) throw;
  }
  for (std::unique_ptr<Device>& device : devices) {
    const RingSettings settings = RingSettings::of(options_, threads_, devices.size());
    rings_.push_back(std::make_unique<Ring>(std::move(device), settings, timeline_));
  }
  rings_are_ready_ = true;
}

std::span<const std::unique_ptr<Ring>> GpuSupply::rings() const {
  if (!rings_are_ready_) return {};
  return rings_;
}

Ring* GpuSupply::choose_ring() {
  const auto all = rings();
  Ring* chosen = nullptr;
  for (size_t i = 0, first = turn_++; i < all.size(); ++i) {
    Ring* ring = all[(first + i) % all.size()].get();
    if (chosen == nullptr || ring->batches_in_flight() < chosen->batches_in_flight()) chosen = ring;
  }
  return chosen;
}

void GpuSupply::drain(const CountOptions& options, Totals& totals) {
  for (const auto& ring : rings()) ring->drain(options, totals);
}

void GpuSupply::describe(bool cpu_has_counted, RunSummary& run) const {
  std::string gpus;
  for (const auto& ring : rings()) {
    if (ring->was_used()) gpus += "+" + ring->device().name();
  }
  if (!gpus.empty()) run.mode = options_.mode.value_or(Mode::streams);
  run.device = cpu_has_counted || gpus.empty() ? "cpu" + gpus : gpus.substr(1);
}

}  // namespace histo
