#include <fmt/format.h>

#include <numeric>

#include "bench/experiments/experiments.hpp"
#include "bench/gpu/counting.hpp"
#include "bench/gpu/kernels.hpp"
#include "bench/harness/analysis.hpp"
#include "bench/harness/present.hpp"

namespace histo::bench::overlap {
namespace {

constexpr size_t kChunks = 8;

enum Step : uint8_t { kUpload, kKernel, kDownload };
constexpr std::array kSteps{kUpload, kKernel, kDownload};
constexpr std::array kStepNames{"copy to device", "kernel", "copy to host"};

struct Schedule {
  const char* name;
  bool breadth_first = false;
  bool copies_on_default = false;
  bool kernels_on_default = false;
};

constexpr std::array<Schedule, 5> kSchedules{{
    {.name = "default stream", .copies_on_default = true, .kernels_on_default = true},
    {.name = "depth-first"},
    {.name = "breadth-first", .breadth_first = true},
    {.name = "depth-first, kernels on the default stream", .kernels_on_default = true},
    {.name = "breadth-first, kernels on the default stream",
     .breadth_first = true,
     .kernels_on_default = true},
}};

// Chunks that are each uploaded, updated and downloaded. The histogram kernel is too quick to hide a copy
// behind, so the kernel here is one whose length can be set to that of an upload.
class Chunks {
 public:
  explicit Chunks(size_t bytes) : chunk_values_(bytes / sizeof(uint32_t) / kChunks) {
    std::iota(input_.get(), input_.get() + values(), 0);
    for (auto& pair : marks_) pair = {cuda::make_event(), cuda::make_event()};
    const DeviceClock clock;
    const auto seconds_of = [&](Step step) {
      return clock.seconds(nullptr, [&] { queue(step, 0, nullptr); });
    };
    // Several rounds, since the first also loads the kernel.
    for (int round = 0; round < 4; ++round) {
      const double upload = seconds_of(kUpload);
      updates_ = static_cast<unsigned>(std::clamp(updates_ * upload / seconds_of(kKernel), 1.0, 1e5));
    }
  }

  size_t bytes() const { return device_.bytes(); }

  // Yields the time, and the share of copy time that a second, marked run hid behind kernels.
  Trial trial(const Schedule& schedule) const {
    const auto run = [this, schedule] {
      const double seconds = host_seconds([&] { run_all(schedule, false); });
      run_all(schedule, true);
      std::vector<Interval> copies = intervals_of(kUpload);
      std::ranges::copy(intervals_of(kDownload), std::back_inserter(copies));
      return Sample{seconds, share_covered(copies, intervals_of(kKernel))};
    };
    const auto spoil = [this] {
      device_.spoil();
      std::fill_n(output_.get(), values(), 0);
    };
    const auto is_right = [this] {
      return std::equal(
          input_.get(), input_.get() + values(), output_.get(),
          [all = Update{}.repeated(updates_)](uint32_t in, uint32_t out) { return all(in) == out; });
    };
    return {.run = run, .spoil = spoil, .is_right = is_right};
  }

  // Of the last marked run.
  std::vector<Interval> intervals_of(Step step) const {
    std::vector<Interval> queued;
    for (size_t chunk = 0; chunk < kChunks; ++chunk) {
      const auto& [before, after] = marks_[step * kChunks + chunk];
      queued.push_back({cuda::seconds_between(origin_.get(), before.get()),
                        cuda::seconds_between(origin_.get(), after.get())});
    }
    return without_queueing(queued);
  }

 private:
  size_t values() const { return chunk_values_ * kChunks; }

  void queue(Step step, size_t chunk, cudaStream_t stream) const {
    const size_t at = chunk * chunk_values_;
    const size_t chunk_bytes = chunk_values_ * sizeof(uint32_t);
    if (step == kUpload)
      copy_async(device_.get() + at, &input_[at], chunk_bytes, cudaMemcpyHostToDevice, stream);
    if (step == kKernel) update_values(device_.get() + at, chunk_values_, updates_, stream);
    if (step == kDownload)
      copy_async(&output_[at], device_.get() + at, chunk_bytes, cudaMemcpyDeviceToHost, stream);
  }

  void run_all(const Schedule& schedule, bool marked) const {
    if (marked) record(origin_, nullptr);
    for (size_t i = 0; i < kChunks * kSteps.size(); ++i) {
      const Step step = kSteps[schedule.breadth_first ? i / kChunks : i % kSteps.size()];
      const size_t chunk = schedule.breadth_first ? i % kChunks : i / kSteps.size();
      const bool on_default = step == kKernel ? schedule.kernels_on_default : schedule.copies_on_default;
      cudaStream_t stream = on_default ? nullptr : streams_[chunk].get();
      const auto& [before, after] = marks_[step * kChunks + chunk];
      if (marked) record(before, stream);
      queue(step, chunk, stream);
      if (marked) record(after, stream);
    }
    wait_for_gpu();
  }

  size_t chunk_values_;
  unsigned updates_ = 1000;
  cuda::PinnedArray<uint32_t> input_ = cuda::make_pinned_array<uint32_t>(values());
  cuda::PinnedArray<uint32_t> output_ = cuda::make_pinned_array<uint32_t>(values());
  DeviceBuffer<uint32_t> device_{values()};
  // Blocking streams, which the default stream waits for and holds up.
  std::vector<cuda::Stream> streams_ = make_streams(kChunks, cudaStreamDefault);
  cuda::Event origin_ = cuda::make_event();
  std::array<std::pair<cuda::Event, cuda::Event>, kChunks * kSteps.size()> marks_;
};

std::string timeline_of(const Chunks& chunks, const std::string& title) {
  chart::TimelineChart timeline{.title = title};
  for (const Step step : kSteps) {
    for (const auto [start, end] : chunks.intervals_of(step)) {
      timeline.spans.push_back({kStepNames[step], kStepNames[step], start, end - start});
    }
  }
  return draw(timeline).markup;
}

}  // namespace

void order(const Context& context, Section& section) {
  const Chunks chunks(context.fit(128 * kMiB));
  for (const Schedule& schedule : kSchedules) {
    Case& added =
        section.add(schedule.name, {{"bytes", chunks.bytes()}, {"chunks", kChunks}}, [&](Case& each) {
          each.set("hidden_share", context.time(each, chunks.trial(schedule))[1]);
          section.charts.push_back(timeline_of(
              chunks,
              fmt::format("{}: {} of copy time hidden", schedule.name, share_text(each["hidden_share"]))));
        });
    added.set("speedup", section.cases.front()["seconds"] / added["seconds"]);
  }
  const auto hidden = [&](std::string_view name) { return share_text(section.best(name)["hidden_share"]); };
  section.finding = fmt::format(
      "Kernels hide {} of the copy time depth-first, {} breadth-first, and {} on the default stream.",
      hidden("depth-first"), hidden("breadth-first"), hidden("default stream"));
}

void readback(const Context& context, Section& section) {
  const ResidentDataset resident(
      {Shape::filling(context.fit(128 * kMiB), kGray8, 256 * 256), Content::photo});
  const Shape shape = resident.shape();
  const cuda::Stream stream = cuda::make_stream();
  const DeviceBuffer<uint32_t> device_counts(shape.images * shape.counters());
  const auto counts = cuda::make_pinned_array<uint32_t>(shape.images * shape.counters());

  // Counts `batch` images at a time, waits for their tables, and adds those up on the host.
  const auto add = [&](const std::string& name, size_t batch, Tables tables) -> const Case& {
    return section.add(name, {{"images", shape.images}}, [&](Case& each) {
      const Histogrammer histogrammer({kGray8, shape.pixels, batch}, tables);
      const size_t bytes = histogrammer.counters() * sizeof(uint32_t);
      std::array<uint32_t, 256> totals{};
      const auto count = [&] {
        totals = {};
        for (size_t first = 0; first < shape.images; first += batch) {
          fill_async(device_counts.get(), 0, bytes, stream.get());
          histogrammer.count(resident.pixels() + first * shape.image_bytes(), device_counts.get(),
                             stream.get());
          copy_async(counts.get(), device_counts.get(), bytes, cudaMemcpyDeviceToHost, stream.get());
          wait_for(stream.get());
          for (size_t table = 0; table < histogrammer.counters(); table += totals.size()) {
            std::transform(totals.begin(), totals.end(), &counts[table], totals.begin(), std::plus<>());
          }
        }
      };
      context.time(each, {.run = [&] { return Sample{host_seconds(count)}; },
                          .spoil = [&] { std::fill_n(counts.get(), histogrammer.counters(), 0); },
                          .is_right = [&] { return resident.dataset().has_totals(totals); }});
      const size_t batches = shape.images / batch;
      each.set("read_back_bytes", bytes * batches);
    });
  };
  const Case& singly = add("each result on its own", 1, Tables::one_an_image);
  const Case& together = add("all results at once", shape.images, Tables::one_an_image);
  const Case& reduced = add("reduced on the GPU", shape.images, Tables::one_for_all);
  section.finding = fmt::format(
      "Reducing on the GPU is {:.1f} times as fast as reading each image's histogram back, and {:.1f} times "
      "as "
      "fast as reading them all at once.",
      singly["seconds"] / reduced["seconds"], together["seconds"] / reduced["seconds"]);
  add_bars(section, section.title, "seconds", section.select(""));
}

}  // namespace histo::bench::overlap
