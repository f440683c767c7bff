#include "cuda/gpu_stream.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "cuda/kernels.hpp"

namespace histo::cuda {
namespace {

struct ReleaseStagingMemory {
  bool is_pinned;

  void operator()(uint8_t* memory) const {
    if (is_pinned) cudaHostUnregister(memory);
    std::free(memory);
  }
};
using StagingMemory = std::unique_ptr<uint8_t[], ReleaseStagingMemory>;

// Pinned memory that is quick to get. cudaHostAlloc clears small pages under a lock that stalls every other
// CUDA call; here the calling thread clears huge pages, and the driver has only to pin them. If it will not,
// the memory serves as it is, since copies need no pinning.
StagingMemory make_staging_memory(Gpu& gpu, size_t bytes) {
  constexpr size_t kPage = 4096;
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t alignment = bytes >= kHugePage ? kHugePage : kPage;
  auto* memory = static_cast<uint8_t*>(std::aligned_alloc(alignment, round_up(bytes, alignment)));
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  for (size_t at = 0; at < bytes; at += kPage) memory[at] = 0;
  const cudaError_t status = cudaHostRegister(memory, bytes, cudaHostRegisterDefault);
  if (status != cudaSuccess) {
    cudaGetLastError();  // or the next launch would be blamed for it
    gpu.why_not_pinned = cudaGetErrorString(status);
  }
  return StagingMemory(memory, {status == cudaSuccess});
}

// A point in a stream that the host can wait for.
class Milestone {
 public:
  explicit Milestone(const Gpu& gpu)
      : number_(gpu.number),
        event_(make_event(cudaEventDisableTiming | (gpu.spin ? 0 : cudaEventBlockingSync))) {}

  void set(cudaStream_t stream) { check(cudaEventRecord(event_.get(), stream), "queueing a batch"); }

  // A fault counts as passed, and wait() reports it.
  bool has_passed() const {
    const DeviceScope scope(number_, std::nothrow);
    if (cudaEventQuery(event_.get()) != cudaErrorNotReady) return true;
    cudaGetLastError();  // or the next launch would be blamed for it
    return false;
  }

  void wait() const {
    const DeviceScope scope(number_);
    check(cudaEventSynchronize(event_.get()), "counting a batch");
  }

  void wait(std::nothrow_t /*unreported*/) const { cudaEventSynchronize(event_.get()); }

 private:
  int number_;
  Event event_;
};

class GpuSlot : public Slot {
 public:
  GpuSlot(Gpu& gpu, size_t bytes)
      : number_(gpu.number), memory_(make_staging_memory(gpu, bytes)), bytes_(bytes), fetched_(gpu) {}

  ~GpuSlot() override {
    closing_.emplace(number_, std::nothrow);
    fetched_.wait(std::nothrow);
  }

  std::span<uint8_t> memory() override { return {memory_.get(), bytes_}; }
  bool is_free() override { return fetched_.has_passed(); }
  void wait() override { fetched_.wait(); }
  Milestone& fetched() { return fetched_; }

 private:
  std::optional<DeviceScope> closing_;  // first, so that it covers the release of the others
  int number_;
  StagingMemory memory_;
  size_t bytes_;
  Milestone fetched_;
};

class GpuStream : public DeviceStream {
 public:
  GpuStream(Gpu& gpu, Track track)
      : gpu_(gpu),
        work_(make_device_array<uint8_t>(gpu.work_bytes)),
        done_(gpu),
        profile_(gpu.clock ? &*gpu.clock : nullptr, stream_.get(), track) {}

  ~GpuStream() override {
    closing_.emplace(gpu_.number, std::nothrow);
    cudaStreamSynchronize(stream_.get());
  }

  void upload(Slot& slot, const ParcelLayout& parcel) override {
    const DeviceScope scope(gpu_.number);
    profile_.step(stage::kCopyToDevice, [&] {
      if (!parcel.outside.empty()) copy_up(parcel.start, parcel.outside);
      copy_up(parcel.start + parcel.slot_offset, slot.memory().first(parcel.tables - parcel.slot_offset));
    });
    static_cast<GpuSlot&>(slot).fetched().set(stream_.get());
  }

  void launch(const BatchLayout& batch) override {
    const DeviceScope scope(gpu_.number);
    result_bytes_ = batch.result_bytes;
    if (result_bytes_ != 0) {
      if (!results_) results_ = make_staging_memory(gpu_, gpu_.result_bytes);
      profile_.step("kernel clear", [&] {
        clear(0, result_bytes_);
        for (const ParcelLayout& parcel : batch.parcels) {
          clear(parcel.start + parcel.tables, parcel.scratch - parcel.tables);
        }
      });
    }
    // All lists go up before any kernel: a copy that waits behind one holds up the copies of other streams.
    upload_lists(batch);
    for (const ParcelLayout& parcel : batch.parcels) count_pixels(parcel);
    run_decoders(batch);
    if (result_bytes_ != 0) {
      profile_.step(stage::kCopyToHost, [&] { copy_down(0, {results_.get(), result_bytes_}); });
    }
    done_.set(stream_.get());
  }

  bool is_done() override { return done_.has_passed(); }

  Bytes wait() override {
    const DeviceScope scope(gpu_.number);
    done_.wait();
    profile_.report();
    return {results_.get(), result_bytes_};
  }

  void read(uint64_t offset, std::span<uint8_t> into) override {
    const DeviceScope scope(gpu_.number);
    // Through pinned memory, since any other copy holds up all threads' calls.
    for (uint64_t at = 0; at < into.size(); at += gpu_.result_bytes) {
      const std::span piece(results_.get(), std::min(gpu_.result_bytes, into.size() - at));
      copy_down(offset + at, piece);
      done_.set(stream_.get());
      done_.wait();
      std::ranges::copy(piece, &into[at]);
    }
  }

 private:
  void copy_up(uint64_t offset, Bytes from) {
    check(cudaMemcpyAsync(&work_[offset], from.data(), from.size(), cudaMemcpyHostToDevice, stream_.get()),
          "copying a batch");
  }

  void copy_down(uint64_t offset, std::span<uint8_t> into) {
    check(cudaMemcpyAsync(into.data(), &work_[offset], into.size(), cudaMemcpyDeviceToHost, stream_.get()),
          "copying results back");
  }

  void clear(uint64_t offset, uint64_t bytes) {
    if (bytes != 0) check(cudaMemsetAsync(&work_[offset], 0, bytes, stream_.get()), "clearing results");
  }

  void upload_lists(const BatchLayout& batch) {
    if (batch.decoders.empty()) return;
    uint64_t end = result_bytes_;
    for (const DecoderLaunch& decoder : batch.decoders) {
      const size_t bytes = std::span(decoder.parcels).size_bytes();
      std::memcpy(&results_[end], decoder.parcels.data(), bytes);
      end += bytes;
    }
    copy_up(result_bytes_, {&results_[result_bytes_], end - result_bytes_});
  }

  void run_decoders(const BatchLayout& batch) {
    const auto* parcels = reinterpret_cast<const ParcelSpecs*>(&work_[result_bytes_]);
    for (const DecoderLaunch& decoder : batch.decoders) {
      const auto count = static_cast<uint32_t>(decoder.parcels.size());
      run_stages(decoder.workload, {parcels, count, work_.get(), gpu_.pools.get(), batch.packed},
                 stream_.get(), profile_);
      parcels += count;
    }
  }

  void count_pixels(const ParcelLayout& parcel) {
    uint8_t* start = &work_[parcel.start];
    uint8_t* results = &work_[parcel.results];
    uint8_t* tables = start + parcel.tables;
    const auto pixels = [&](const SegmentList& list, uint8_t* home) {
      const auto* segments = reinterpret_cast<const PixelSegment*>(start + list.offset);
      return PixelWork{start, segments, list.count, list.bytes, list.most_channels, home, gpu_.pools.get()};
    };
    if (parcel.shallow.count != 0) {
      profile_.step("kernel count 8-bit",
                    [&] { count_shallow_pixels(pixels(parcel.shallow, results), stream_.get()); });
    }
    if (parcel.deep.count != 0) {
      profile_.step("kernel count deep",
                    [&] { count_deep_pixels(pixels(parcel.deep, tables), stream_.get()); });
    }
  }

  std::optional<DeviceScope> closing_;  // first, so that it covers the release of the others
  Gpu& gpu_;
  Stream stream_ = make_stream();
  DeviceArray<uint8_t> work_;
  StagingMemory results_;  // mirrors the start of work_
  uint64_t result_bytes_ = 0;
  Milestone done_;
  StreamProfile profile_;
};

}  // namespace

std::unique_ptr<Slot> make_slot(Gpu& gpu, size_t bytes) { return std::make_unique<GpuSlot>(gpu, bytes); }

std::unique_ptr<DeviceStream> open_stream(Gpu& gpu, Track track) {
  return std::make_unique<GpuStream>(gpu, track);
}

}  // namespace histo::cuda
