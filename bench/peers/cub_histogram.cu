#include <cub/device/device_histogram.cuh>

#include "bench/peers/cub_histogram.hpp"
#include "cuda/runtime.hpp"

namespace histo::bench::peers {
namespace {

template <typename Sample>
cudaError_t count_gray(void* scratch, size_t& scratch_bytes, const CubWork& work, cudaStream_t stream) {
  return cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes,
                                             reinterpret_cast<const Sample*>(work.pixels), work.counts,
                                             work.bins + 1, 0, work.bins, work.pixel_count, stream);
}

cudaError_t count_rgb(void* scratch, size_t& scratch_bytes, const CubWork& work, cudaStream_t stream) {
  const int bins = work.bins;
#if CUB_VERSION >= 300000
  const ::cuda::std::array<uint32_t*, 3> tables{work.counts, work.counts + bins, work.counts + 2 * bins};
  using Triple = const ::cuda::std::array<int, 3>;
#else
  uint32_t* tables[] = {work.counts, work.counts + bins, work.counts + 2 * bins};
  using Triple = int[3];
#endif
  Triple levels{bins + 1, bins + 1, bins + 1};
  Triple lower{0, 0, 0};
  Triple upper{bins, bins, bins};
  return cub::DeviceHistogram::MultiHistogramEven<3, 3>(scratch, scratch_bytes, work.pixels, tables, levels,
                                                        lower, upper, work.pixel_count, stream);
}

}  // namespace

void cub_histogram(void* scratch, size_t& scratch_bytes, const CubWork& work, cudaStream_t stream) {
  const auto count = work.channels == 3       ? count_rgb
                     : work.sample_bytes == 1 ? count_gray<uint8_t>
                                              : count_gray<uint16_t>;
  histo::cuda::check(count(scratch, scratch_bytes, work, stream), "running CUB's histogram");
}

}  // namespace histo::bench::peers
