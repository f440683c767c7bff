#include "bench/gpu/tools.hpp"

#include <algorithm>
#include <cstring>

namespace histo::bench {

void wait_for(cudaStream_t stream) { cuda::check(cudaStreamSynchronize(stream), "waiting for a stream"); }
void wait_for_gpu() { cuda::check(cudaDeviceSynchronize(), "waiting for the GPU"); }

void copy_async(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  cuda::check(cudaMemcpyAsync(to, from, bytes, kind, stream), "queueing a copy");
}

void fill_async(void* device, int byte, size_t bytes, cudaStream_t stream) {
  cuda::check(cudaMemsetAsync(device, byte, bytes, stream), "filling memory");
}

void copy_now(void* to, const void* from, size_t bytes) {
  wait_for_gpu();
  cuda::check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
  wait_for_gpu();
}

void fill_now(void* device, int byte, size_t bytes) {
  wait_for_gpu();
  fill_async(device, byte, bytes, nullptr);
  wait_for_gpu();
}

bool device_holds(const void* device, Bytes expected) {
  std::vector<uint8_t> piece(std::min(expected.size(), size_t{8} << 20));
  for (size_t at = 0; at < expected.size(); at += piece.size()) {
    const size_t bytes = std::min(piece.size(), expected.size() - at);
    copy_now(piece.data(), static_cast<const uint8_t*>(device) + at, bytes);
    if (std::memcmp(piece.data(), &expected[at], bytes) != 0) return false;
  }
  return true;
}

void upload(const Dataset& dataset, uint8_t* device) {
  const size_t bytes = dataset.shape().bytes();
  copy_now(device, dataset.pattern().data(), dataset.pattern().size());
  for (size_t done = dataset.pattern().size(); done < bytes; done *= 2) {
    copy_now(device + done, device, std::min(done, bytes - done));
  }
}

void record(const cuda::Event& event, cudaStream_t stream) {
  cuda::check(cudaEventRecord(event.get(), stream), "recording an event");
}

std::vector<cuda::Stream> make_streams(size_t count, unsigned flags) {
  std::vector<cuda::Stream> streams(count);
  for (cuda::Stream& stream : streams) stream = cuda::make_stream(flags);
  return streams;
}

}  // namespace histo::bench
