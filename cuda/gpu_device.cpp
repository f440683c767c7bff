// The Device that runs batches on a CUDA GPU.

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "core/error.hpp"
#include "cuda/gpu_stream.hpp"
#include "cuda/kernels.hpp"
#include "device/stage_timer.hpp"

namespace histo {
namespace cuda {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;
// With CUDA's own half gigabyte this stays under 8 GiB. Half of a smaller card's free memory is left to
// others.
constexpr uint64_t kMemoryBudget = 7168 * kMiB;
constexpr uint64_t kMostWorkBytes = 3072 * kMiB;
constexpr uint64_t kLeastWorkBytes = kMiB;
constexpr uint64_t kMostResultBytes = 8 * kMiB;
constexpr uint64_t kPoolShare = 14;  // of the budget: 512 MiB, or 1,024 16-bit bands, or 32 of floats

std::string card_name(int number) { return "cuda:" + std::to_string(number); }

uint64_t aligned_for_parcels(uint64_t bytes) { return bytes - bytes % ParcelLayout::kAlignment; }

class GpuDevice : public Device {
 public:
  GpuDevice(int number, const DeviceRequest& request, uint32_t first_track, uint64_t sharers)
      : gpu_{number, request.spin}, timeline_(request.timeline), next_track_(first_track) {
    const DeviceScope scope(number);
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "starting the GPU");
    const uint64_t budget = std::min<uint64_t>(kMemoryBudget, free / 2) / sharers;
    pool_bytes_ = budget / kPoolShare;
    gpu_.work_bytes = aligned_for_parcels(std::min(kMostWorkBytes, (budget - pool_bytes_) / request.streams));
    if (gpu_.work_bytes < kLeastWorkBytes) throw DeviceError("it has too little free memory");
    gpu_.result_bytes =
        aligned_for_parcels(std::min({kMostResultBytes, gpu_.work_bytes / 8,
                                      kPinnedResultBytes / request.streams / request.numbers.size()}));
    // CUDA would load each kernel at its first launch, when it is too late to go without this card.
    load_shallow_kernel();
    load_deep_kernel();
    load_stage_kernels();

    const StageTimer timer(timeline_, stage::kDeviceAllocation);
    pool_stream_ = make_stream();
    gpu_.pools = make_device_array<uint8_t>(pool_bytes_);
    // All at once: later, each would wait behind the decoders' kernels.
    clear_pools(0, pool_bytes_);
    if (timeline_ != nullptr) gpu_.clock.emplace(*timeline_);
  }

  ~GpuDevice() override { closing_.emplace(gpu_.number, std::nothrow); }

  std::string name() const override { return card_name(gpu_.number); }
  uint64_t work_bytes() const override { return gpu_.work_bytes; }
  uint64_t result_bytes() const override { return gpu_.result_bytes; }

  bool is_pinned(Bytes bytes) const override {
    const DeviceScope scope(gpu_.number);
    return std::ranges::all_of(std::array{&bytes.front(), &bytes.back()}, [](const uint8_t* byte) {
      cudaPointerAttributes attributes{};
      check(cudaPointerGetAttributes(&attributes, byte), "asking about memory");
      return attributes.type == cudaMemoryTypeHost;
    });
  }

  const char* why_not_pinned() const override { return gpu_.why_not_pinned; }

  std::unique_ptr<Slot> make_slot(size_t bytes) override {
    const DeviceScope scope(gpu_.number);
    const StageTimer timer(timeline_, stage::kPinnedAllocation);
    return cuda::make_slot(gpu_, bytes);
  }

  std::unique_ptr<DeviceStream> open_stream() override {
    const DeviceScope scope(gpu_.number);
    const StageTimer timer(timeline_, stage::kDeviceAllocation);
    return cuda::open_stream(gpu_, {gpu_.number, next_track_++});
  }

  uint64_t pool_counters() const override { return pool_bytes_ / sizeof(uint64_t); }

  void take_pools(uint64_t first, std::span<uint64_t> into) override {
    const DeviceScope scope(gpu_.number);
    const uint64_t offset = first * sizeof(uint64_t);
    check(cudaMemcpyAsync(into.data(), &gpu_.pools[offset], into.size_bytes(), cudaMemcpyDeviceToHost,
                          pool_stream_.get()),
          "reading totals");
    clear_pools(offset, into.size_bytes());
  }

 private:
  void clear_pools(uint64_t offset, uint64_t bytes) {
    check(cudaMemsetAsync(&gpu_.pools[offset], 0, bytes, pool_stream_.get()), "clearing totals");
    check(cudaStreamSynchronize(pool_stream_.get()), "clearing totals");
  }

  std::optional<DeviceScope> closing_;  // first, so that it covers the release of the others
  Gpu gpu_;
  Timeline* const timeline_;
  std::atomic<uint32_t> next_track_;

  Stream pool_stream_;
  uint64_t pool_bytes_ = 0;
};

}  // namespace
}  // namespace cuda

std::vector<Card> open_gpus(const DeviceRequest& request) {
  int present = 0;
  try {
    present = cuda::count_gpus();
  } catch (const NoGpu& error) {
    throw NoGpu(std::string("no usable GPU: ") + error.what());
  } catch (const DeviceError& error) {
    throw DeviceError(std::string("no usable GPU: ") + error.what());
  }
  DeviceRequest named = request;
  std::vector<int>& numbers = named.numbers;
  if (numbers.empty()) {
    numbers.resize(present);
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  std::vector<Card> cards;
  for (auto number = numbers.begin(); number != numbers.end(); ++number) {
    if (*number < 0 || *number >= present) {
      throw DeviceError("there is no GPU " + cuda::card_name(*number) +
                        "; `histo devices` lists those present");
    }
    // A card that is named twice shares its memory budget, and numbers its streams on.
    const auto first_track =
        static_cast<uint32_t>(std::count(numbers.begin(), number, *number)) * request.streams;
    const auto open = [named, first_track, own = *number] {
      return std::make_unique<cuda::GpuDevice>(own, named, first_track,
                                               std::ranges::count(named.numbers, own));
    };
    cards.push_back({cuda::card_name(*number), open});
  }
  return cards;
}

}  // namespace histo
