// Counts pixels whose table does not fit in shared memory: 16-bit ones, and those of many bands.
//
// A block keeps a direct-mapped cache of counters. The first key to reach a line keeps it, and the others go
// to the table in device memory. Frequent keys come early, so the atomics that are left seldom collide.

#include "cuda/capacity.hpp"
#include "cuda/shares.cuh"

namespace histo::cuda {
namespace {

constexpr uint32_t kMostLines = 8192;
constexpr uint32_t kNoKey = ~0U;
constexpr uint64_t kLeastBlockBytes = 32 << 10;

struct Cache {
  uint32_t* keys;
  uint32_t* counts;
  uint32_t lines;  // a power of two
};

template <typename Sample>
__device__ void count_share(const PixelWork& work, const PixelSegment& segment, const Share& share,
                            Cache cache) {
  constexpr uint32_t kBits = 8 * sizeof(Sample);
  constexpr uint32_t kSamples = sizeof(uint4) / sizeof(Sample);
  constexpr uint32_t kSamplesInWord = sizeof(uint32_t) / sizeof(Sample);
  // Bands have like values. An odd step near the golden ratio spreads them over the lines.
  constexpr uint32_t kBandStep = sizeof(Sample) == 1 ? 256 : 5063;
  const uint32_t sign = segment.is_signed ? 1U << (kBits - 1) : 0;
  const uint32_t channels = segment.channels;

  const auto count = [&](uint32_t channel, uint32_t value) {
    const uint32_t key = channel << kBits | (value ^ sign);
    const uint32_t line = (value + channel * kBandStep) & (cache.lines - 1);
    if (const uint32_t owner = atomicCAS(&cache.keys[line], kNoKey, key); owner == key || owner == kNoKey) {
      atomicAdd(&cache.counts[line], 1);
    } else {
      add_to_table(work, segment, key, 1);
    }
  };

  const uint32_t head = head_bytes(share) / sizeof(Sample);
  const uint32_t samples = share.bytes / sizeof(Sample);
  const uint32_t vectors = (samples - head) / kSamples;
  const Sample* first = reinterpret_cast<const Sample*>(share.begin);
  for (uint32_t at = threadIdx.x; at < vectors; at += blockDim.x) {
    const uint4 vector = __ldcs(reinterpret_cast<const uint4*>(first + head) + at);
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
    uint32_t channel = (share.first_channel + head + at * kSamples) % channels;
#pragma unroll
    for (uint32_t i = 0; i < kSamples; ++i) {
      count(channel, static_cast<Sample>(words[i / kSamplesInWord] >> (i % kSamplesInWord * kBits)));
      channel = channel + 1 == channels ? 0 : channel + 1;
    }
  }
  const uint32_t edge = threadIdx.x < head ? threadIdx.x : threadIdx.x + vectors * kSamples;
  if (edge < samples) count((share.first_channel + edge) % channels, first[edge]);
}

__global__ void __launch_bounds__(kDefaultBlockThreads, kResidentBlocks)
    count_deep(const PixelWork work, uint32_t block_bytes, uint32_t lines) {
  extern __shared__ uint32_t shared[];
  const Cache cache{shared, shared + lines, lines};
  for_each_share(work, block_bytes, [&](const PixelSegment& segment, const Share& share) {
    for (uint32_t line = threadIdx.x; line < lines; line += blockDim.x) {
      cache.keys[line] = kNoKey;
      cache.counts[line] = 0;
    }
    __syncthreads();
    if (segment.sample_bytes == 1) {
      count_share<uint8_t>(work, segment, share, cache);
    } else {
      count_share<uint16_t>(work, segment, share, cache);
    }
    __syncthreads();
    for (uint32_t line = threadIdx.x; line < lines; line += blockDim.x) {
      if (cache.keys[line] != kNoKey) add_to_table(work, segment, cache.keys[line], cache.counts[line]);
    }
  });
}

}  // namespace

void load_deep_kernel() { allow_shared_bytes<count_deep>(); }

void count_deep_pixels(const PixelWork& work, cudaStream_t stream) {
  if (work.bytes == 0) return;
  const Capacity& device = current_capacity();
  constexpr uint32_t kLineBytes = 2 * sizeof(uint32_t);
  uint32_t lines = kMostLines;
  while (lines * kLineBytes > device.shared_bytes_for_half) lines /= 2;
  allow_shared_bytes<count_deep>();
  const Grid grid = share_out(work.bytes, device.resident_blocks(kDefaultBlockThreads, lines * kLineBytes),
                              kLeastBlockBytes);
  count_deep<<<grid.blocks, kDefaultBlockThreads, lines * kLineBytes, stream>>>(work, grid.block_bytes,
                                                                                lines);
  check_launch();
}

}  // namespace histo::cuda
