// The Device that runs batches on a CUDA GPU.

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <numeric>

#include "core/error.hpp"
#include "cuda/jpeg_kernels.hpp"
#include "cuda/pixel_kernels.hpp"
#include "cuda/staging_memory.hpp"
#include "device/device.hpp"
#include "device/stage_timer.hpp"

namespace histo {
namespace cuda {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;
// With CUDA's own half gigabyte this stays under 4 GiB. Half of a smaller card's free memory is left to
// others.
constexpr uint64_t kMemoryBudget = 3328 * kMiB;
constexpr uint64_t kMostWorkBytes = 1024 * kMiB;
constexpr uint64_t kLeastWorkBytes = kMiB;
constexpr uint64_t kPoolShare = 13;  // of the budget: 256 MiB, or 512 16-bit bands

void use_device(int number) { check(cudaSetDevice(number), "choosing a GPU"); }

// A stream and its work memory. The stream's order lets batches share the memory.
struct Lane {
  std::mutex mutex;
  Track track;
  Stream stream = make_stream();
  DeviceArray<uint8_t> work;
};

class GpuDevice : public Device {
 public:
  GpuDevice(int number, const DeviceRequest& request, uint32_t first_track, uint64_t sharers)
      : number_(number), spin_(request.spin), timeline_(request.timeline) {
    use_device(number);
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "starting the GPU");
    const uint64_t budget = std::min<uint64_t>(kMemoryBudget / sharers, free / 2);
    pool_bytes_ = budget / kPoolShare;
    work_bytes_ = std::min(kMostWorkBytes, (budget - pool_bytes_) / request.streams);
    if (work_bytes_ < kLeastWorkBytes) throw DeviceError(name() + " has too little free memory");

    const StageTimer timer(timeline_, stage::kDeviceAllocation);
    pool_stream_ = make_stream();
    pools_ = make_device_array<uint8_t>(pool_bytes_);
    for (uint32_t i = 0; i < request.streams; ++i) {
      Lane& lane = lanes_.emplace_back();
      lane.track = {number, first_track + i};
      lane.work = make_device_array<uint8_t>(work_bytes_);
    }
    if (timeline_ != nullptr) clock_.emplace(*timeline_);
    check_kernels_load();
  }

  std::string name() const final { return "cuda:" + std::to_string(number_); }
  uint64_t work_bytes() const override { return work_bytes_; }

  bool is_pinned(Bytes bytes) const override {
    use_device(number_);
    return std::ranges::all_of(std::array{&bytes.front(), &bytes.back()}, [](const uint8_t* byte) {
      cudaPointerAttributes attributes{};
      check(cudaPointerGetAttributes(&attributes, byte), "asking about memory");
      return attributes.type == cudaMemoryTypeHost;
    });
  }

  std::unique_ptr<Slot> make_slot(size_t bytes) override {
    use_device(number_);
    const StageTimer timer(timeline_, stage::kPinnedAllocation);
    return std::make_unique<GpuSlot>(*this, bytes);
  }

  std::optional<uint64_t> add_pool(size_t counters) override {
    const std::lock_guard lock(pool_mutex_);
    const uint64_t bytes = counters * sizeof(uint64_t);
    if (bytes > pool_bytes_ - pool_bytes_used_) return std::nullopt;
    use_device(number_);
    check(cudaMemsetAsync(&pools_[pool_bytes_used_], 0, bytes, pool_stream_.get()), "clearing totals");
    check(cudaStreamSynchronize(pool_stream_.get()), "clearing totals");
    pool_bytes_used_ += bytes;
    return pool_bytes_used_ - bytes;
  }

  std::vector<uint64_t> take_pool(uint64_t offset, size_t counters) override {
    const std::lock_guard lock(pool_mutex_);
    use_device(number_);
    std::vector<uint64_t> table(counters);
    const size_t bytes = counters * sizeof(uint64_t);
    check(cudaMemcpyAsync(table.data(), &pools_[offset], bytes, cudaMemcpyDeviceToHost, pool_stream_.get()),
          "reading totals");
    check(cudaMemsetAsync(&pools_[offset], 0, bytes, pool_stream_.get()), "clearing totals");
    check(cudaStreamSynchronize(pool_stream_.get()), "reading totals");
    return table;
  }

 private:
  class GpuSlot : public Slot {
   public:
    GpuSlot(GpuDevice& device, size_t bytes)
        : device_(device),
          memory_(make_staging_memory(bytes)),
          bytes_(bytes),
          done_(make_event(cudaEventDisableTiming | (device.spin_ ? 0 : cudaEventBlockingSync))),
          profile_(device.clock_ ? &*device.clock_ : nullptr) {}
    ~GpuSlot() override { cudaEventSynchronize(done_.get()); }

    std::span<uint8_t> memory() override { return {memory_.get(), bytes_}; }

    void submit(const BatchLayout& layout) override {
      use_device(device_.number_);
      Lane& lane = device_.lanes_[device_.batches_++ % device_.lanes_.size()];
      const std::lock_guard lock(lane.mutex);
      profile_.begin(lane.stream.get(), lane.track);
      upload(layout, lane);
      run_kernels(layout, lane);
      if (layout.results_end != layout.results) {
        profile_.step(stage::kCopyToHost, [&] {
          check(
              cudaMemcpyAsync(&memory_[layout.results - layout.slot_offset], &lane.work[layout.results],
                              layout.results_end - layout.results, cudaMemcpyDeviceToHost, lane.stream.get()),
              "copying results back");
        });
      }
      check(cudaEventRecord(done_.get(), lane.stream.get()), "queueing a batch");
    }

    // A fault counts as done, and wait() reports it.
    bool is_done() override {
      if (cudaEventQuery(done_.get()) != cudaErrorNotReady) return true;
      cudaGetLastError();  // or the next launch would be blamed for it
      return false;
    }

    void wait() override {
      use_device(device_.number_);
      check(cudaEventSynchronize(done_.get()), "counting a batch");
      profile_.report();
    }

   private:
    void upload(const BatchLayout& layout, const Lane& lane) {
      const auto copy = [&](uint64_t to, Bytes from) {
        check(cudaMemcpyAsync(&lane.work[to], from.data(), from.size(), cudaMemcpyHostToDevice,
                              lane.stream.get()),
              "copying a batch");
      };
      profile_.step(stage::kCopyToDevice, [&] {
        if (!layout.outside.empty()) copy(0, layout.outside);
        copy(layout.slot_offset, memory().first(layout.results - layout.slot_offset));
      });
      if (layout.scratch == layout.results) return;
      profile_.step("kernel clear", [&] {
        check(cudaMemsetAsync(&lane.work[layout.results], 0, layout.scratch - layout.results,
                              lane.stream.get()),
              "clearing results");
      });
    }

    void run_kernels(const BatchLayout& layout, const Lane& lane) {
      uint8_t* work = lane.work.get();
      uint8_t* results = work + layout.results;
      cudaStream_t stream = lane.stream.get();
      const auto pixels = [&](const SegmentList& list) {
        return PixelWork{work,
                         reinterpret_cast<const PixelSegment*>(work + list.offset),
                         list.count,
                         list.bytes,
                         list.most_channels,
                         results,
                         device_.pools_.get()};
      };
      if (layout.shallow.count != 0) {
        profile_.step("kernel count 8-bit", [&] { count_shallow_pixels(pixels(layout.shallow), stream); });
      }
      if (layout.deep.count != 0) {
        profile_.step("kernel count deep", [&] {
          count_deep_pixels(pixels(layout.deep), stream);
          answer_sparse_requests(reinterpret_cast<const SparseRequest*>(work + layout.sparse_requests.offset),
                                 layout.sparse_requests.count, results, stream);
        });
      }
      if (layout.jpegs.count != 0) {
        count_jpegs(reinterpret_cast<const jpeg::Job*>(work + layout.jpegs.offset), layout.jpeg_plan,
                    {work, results, device_.pools_.get(), work + layout.scratch}, stream, profile_);
      }
    }

    GpuDevice& device_;
    StagingMemory memory_;
    size_t bytes_;
    Event done_;
    StreamProfile profile_;
  };

  const int number_;
  const bool spin_;
  Timeline* const timeline_;
  uint64_t work_bytes_ = 0;
  std::deque<Lane> lanes_;
  std::atomic<size_t> batches_ = 0;
  std::optional<DeviceClock> clock_;

  std::mutex pool_mutex_;
  Stream pool_stream_;
  DeviceArray<uint8_t> pools_;
  uint64_t pool_bytes_ = 0;
  uint64_t pool_bytes_used_ = 0;
};

}  // namespace
}  // namespace cuda

std::vector<std::unique_ptr<Device>> open_gpus(const DeviceRequest& request) {
  int present = 0;
  try {
    present = cuda::count_gpus();
  } catch (const DeviceError& error) {
    throw DeviceError(std::string("no usable GPU: ") + error.what());
  }
  std::vector<int> numbers = request.numbers;
  if (numbers.empty()) {
    numbers.resize(present);
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  std::vector<std::unique_ptr<Device>> devices;
  for (auto number = numbers.begin(); number != numbers.end(); ++number) {
    if (*number < 0 || *number >= present) {
      throw DeviceError("there is no GPU cuda:" + std::to_string(*number) +
                        "; `histo devices` lists those present");
    }
    // A card that is named twice shares its memory budget, and numbers its streams on.
    const auto first_track =
        static_cast<uint32_t>(std::count(numbers.begin(), number, *number)) * request.streams;
    devices.push_back(std::make_unique<cuda::GpuDevice>(*number, request, first_track,
                                                        std::ranges::count(numbers, *number)));
  }
  return devices;
}

}  // namespace histo
