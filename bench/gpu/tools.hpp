#pragma once

// Memory, copies and clocks for experiments on the GPU.

#include <span>
#include <vector>

#include "bench/harness/dataset.hpp"
#include "cuda/runtime.hpp"

namespace histo::bench {

void wait_for(cudaStream_t stream);
void wait_for_gpu();

// These two only queue their work.
void copy_async(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
void fill_async(void* device, int byte, size_t bytes, cudaStream_t stream);

// These wait for all the GPU's work, before and after: cudaMemcpy and cudaMemset alone may return early,
// and are not ordered with non-blocking streams.
void copy_now(void* to, const void* from, size_t bytes);
void fill_now(void* device, int byte, size_t bytes);
bool device_holds(const void* device, Bytes expected);

template <typename T>
class DeviceBuffer {
 public:
  explicit DeviceBuffer(size_t count) : count_(count), memory_(cuda::make_device_array<T>(count)) {}

  T* get() const { return memory_.get(); }
  size_t bytes() const { return count_ * sizeof(T); }

  void write(const T* values) const { copy_now(get(), values, bytes()); }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    copy_now(values.data(), get(), bytes());
    return values;
  }
  void clear_async(cudaStream_t stream) const { fill_async(get(), 0, bytes(), stream); }
  void spoil() const { fill_now(get(), 0xA5, bytes()); }

 private:
  size_t count_;
  cuda::DeviceArray<T> memory_;
};

// Writes all of the dataset's images to device memory.
void upload(const Dataset& dataset, uint8_t* device);

void record(const cuda::Event& event, cudaStream_t stream);

class DeviceClock {
 public:
  // How long the stream took over what `queue_work` put on it. Waits for it.
  template <typename QueueWork>
  double seconds(cudaStream_t stream, const QueueWork& queue_work) const {
    record(start_, stream);
    queue_work();
    record(end_, stream);
    wait_for(stream);
    return cuda::seconds_between(start_.get(), end_.get());
  }

 private:
  cuda::Event start_ = cuda::make_event();
  cuda::Event end_ = cuda::make_event();
};

std::vector<cuda::Stream> make_streams(size_t count, unsigned flags = cudaStreamNonBlocking);

}  // namespace histo::bench
