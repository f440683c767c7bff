#include "bench/gpu/counting.hpp"

#include "bench/gpu/kernels.hpp"

namespace histo::bench {

Histogrammer::Histogrammer(Shape shape, Tables tables)
    : shape_(shape), tables_(tables), segments_(shape.images) {
  std::vector<PixelSegment> segments(shape.images);
  for (size_t image = 0; image < shape.images; ++image) {
    segments[image] = {
        .offset = image * shape.image_bytes(),
        .bytes = shape.image_bytes(),
        .end = (image + 1) * shape.image_bytes(),
        .table = tables == Tables::one_an_image ? image * shape.counters() * sizeof(uint32_t) : 0,
        .channels = shape.format.channels,
        .sample_bytes = static_cast<uint8_t>(shape.format.sample_bytes())};
  }
  segments_.write(segments.data());
}

void Histogrammer::count(const uint8_t* pixels, uint32_t* counts, cudaStream_t stream,
                         unsigned block_threads) const {
  const cuda::PixelWork work{.payload = pixels,
                             .segments = segments_.get(),
                             .segment_count = static_cast<uint32_t>(shape_.images),
                             .bytes = shape_.bytes(),
                             .most_channels = shape_.format.channels,
                             .results = reinterpret_cast<uint8_t*>(counts)};
  if (shape_.format.sample_bytes() == 1) {
    cuda::count_shallow_pixels(work, stream, block_threads);
  } else {
    cuda::count_deep_pixels(work, stream);
  }
}

ResidentDataset::ResidentDataset(Dataset dataset) : dataset_(std::move(dataset)), pixels_(shape().bytes()) {
  upload(dataset_, pixels_.get());
}

Trial ResidentDataset::trial(size_t counters, Launch launch,
                             std::function<bool(const std::vector<uint32_t>&)> is_right) const {
  const auto counts = std::make_shared<DeviceBuffer<uint32_t>>(counters);
  const auto queue_work = [this, counts, launch = std::move(launch)] {
    counts->clear_async(stream_.get());
    launch(pixels(), counts->get(), stream_.get());
  };
  return {.clock = Clock::device,
          .run = [this, queue_work] { return Sample{clock_.seconds(stream_.get(), queue_work)}; },
          .spoil = [counts] { counts->spoil(); },
          .is_right = [counts, is_right = std::move(is_right)] { return is_right(counts->read()); }};
}

Trial ResidentDataset::counting_trial(Tables tables, Launch launch) const {
  const bool each = tables == Tables::one_an_image;
  return trial(shape().counters() * (each ? shape().images : 1), std::move(launch),
               [this, each](const std::vector<uint32_t>& counts) {
                 return each ? dataset_.has_image_counts(counts) : dataset_.has_totals(counts);
               });
}

Trial ResidentDataset::histo_trial(Tables tables, unsigned block_threads) const {
  const auto histogrammer = std::make_shared<Histogrammer>(shape(), tables);
  return counting_trial(tables, [=](const uint8_t* pixels, uint32_t* counts, cudaStream_t stream) {
    histogrammer->count(pixels, counts, stream, block_threads);
  });
}

Trial ResidentDataset::reading_trial() const {
  const std::vector<uint64_t> totals = dataset_.totals();
  uint32_t expected = 0;
  for (size_t counter = 0; counter < totals.size(); ++counter) expected += totals[counter] * (counter % 256);
  return trial(
      1,
      [bytes = shape().bytes()](const uint8_t* pixels, uint32_t* sum, cudaStream_t stream) {
        sum_bytes(pixels, bytes, sum, stream);
      },
      [expected](const std::vector<uint32_t>& sum) { return sum.front() == expected; });
}

}  // namespace histo::bench
