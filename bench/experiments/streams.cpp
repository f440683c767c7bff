#include <fmt/format.h>

#include "bench/experiments/experiments.hpp"
#include "bench/gpu/counting.hpp"
#include "bench/gpu/kernels.hpp"
#include "bench/gpu/seam.hpp"
#include "bench/harness/present.hpp"

namespace histo::bench::streams {
namespace {

constexpr std::array<size_t, 4> kStreamCounts{1, 2, 4, 8};
// Closer than this to the best, a setting is as good as the best.
constexpr double kTolerance = 1.05;

size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }

using Streams = std::span<const cuda::Stream>;
// Goes from pinned memory to pinned memory, a segment to each stream in turn.
using MakeTrial = std::function<Trial(size_t segment, Streams)>;

class Addition {
 public:
  explicit Addition(size_t length) : length_(length) {
    // Two primes as periods, so that a misplaced segment gives a wrong sum.
    for (size_t i = 0; i < length; ++i) {
      a_[i] = static_cast<float>(i % 8191);
      b_[i] = static_cast<float>(i % 131071);
    }
  }

  Trial trial(size_t segment, Streams streams) const {
    const auto spoil = [this] {
      for (const auto* buffer : {&device_a_, &device_b_, &device_sum_}) buffer->spoil();
      std::fill_n(sum_.get(), length_, -1);
    };
    const auto is_right = [this] {
      size_t wrong = 0;
      for (size_t i = 0; i < length_; ++i) wrong += sum_[i] != a_[i] + b_[i];
      return wrong == 0;
    };
    return {.run = [this, segment, streams] { return Sample{host_seconds([&] { add(segment, streams); })}; },
            .spoil = spoil,
            .is_right = is_right};
  }

 private:
  void add(size_t segment, Streams streams) const {
    for (size_t at = 0; at < length_; at += segment) {
      cudaStream_t stream = streams[at / segment % streams.size()].get();
      const size_t count = std::min(segment, length_ - at);
      const size_t bytes = count * sizeof(float);
      copy_async(device_a_.get() + at, &a_[at], bytes, cudaMemcpyHostToDevice, stream);
      copy_async(device_b_.get() + at, &b_[at], bytes, cudaMemcpyHostToDevice, stream);
      add_vectors(device_a_.get() + at, device_b_.get() + at, device_sum_.get() + at, count, stream);
      copy_async(&sum_[at], device_sum_.get() + at, bytes, cudaMemcpyDeviceToHost, stream);
    }
    wait_for_gpu();
  }

  size_t length_;
  cuda::PinnedArray<float> a_ = cuda::make_pinned_array<float>(length_);
  cuda::PinnedArray<float> b_ = cuda::make_pinned_array<float>(length_);
  cuda::PinnedArray<float> sum_ = cuda::make_pinned_array<float>(length_);
  DeviceBuffer<float> device_a_{length_};
  DeviceBuffer<float> device_b_{length_};
  DeviceBuffer<float> device_sum_{length_};
};

// One histogram of gray pixels. Each stream has a buffer for a segment, and all add to one table.
class Counting {
 public:
  Counting(Bytes pixels, size_t segment, Streams streams)
      : pixels_(pixels), segment_(segment), streams_(streams) {
    for (size_t i = 0; i < std::min(streams.size(), divide_up(pixels.size(), segment)); ++i) {
      buffers_.emplace_back(segment);
    }
  }

  void count() const {
    counts_.clear_async(streams_[0].get());
    wait_for(streams_[0].get());
    for (size_t at = 0; at < pixels_.size(); at += segment_) {
      const size_t turn = at / segment_ % streams_.size();
      const bool is_last = pixels_.size() - at <= segment_;
      copy_async(buffers_[turn].get(), &pixels_[at], is_last ? pixels_.size() - at : segment_,
                 cudaMemcpyHostToDevice, streams_[turn].get());
      (is_last ? last_ : whole_).count(buffers_[turn].get(), counts_.get(), streams_[turn].get());
    }
    wait_for_gpu();
    copy_async(result_.get(), counts_.get(), counts_.bytes(), cudaMemcpyDeviceToHost, streams_[0].get());
    wait_for(streams_[0].get());
  }

  void spoil() const {
    for (const auto& buffer : buffers_) buffer.spoil();
    std::ranges::fill(result(), 0);
  }

  std::span<uint32_t> result() const { return {result_.get(), whole_.counters()}; }

 private:
  Bytes pixels_;
  size_t segment_;
  Streams streams_;
  Histogrammer whole_{{kGray8, segment_, 1}, Tables::one_for_all};
  Histogrammer last_{{kGray8, (pixels_.size() - 1) % segment_ + 1, 1}, Tables::one_for_all};
  std::vector<DeviceBuffer<uint8_t>> buffers_;
  DeviceBuffer<uint32_t> counts_{whole_.counters()};
  cuda::PinnedArray<uint32_t> result_ = cuda::make_pinned_array<uint32_t>(whole_.counters());
};

std::vector<size_t> segments_to_try(const Options& options, size_t length) {
  std::vector<size_t> segments;
  if (options.segment == 0) {
    for (size_t parts = 256; parts >= 1; parts /= 2) segments.push_back(divide_up(length, parts));
  } else {
    segments.push_back(std::min(options.segment, length));
    // What the rule of thumb would choose.
    for (const size_t streams : kStreamCounts) segments.push_back(divide_up(length, streams));
  }
  std::ranges::sort(segments);
  segments.erase(std::unique(segments.begin(), segments.end()), segments.end());
  if (divide_up(length, segments.front()) > Options::kMostSegments) {
    throw Skipped(
        fmt::format("--segment cuts {} elements into over {} segments", length, Options::kMostSegments));
  }
  return segments;
}

void conclude(Section& section, size_t length) {
  const Case& best = section.best("streamed");
  if (!best.ok()) return;
  const size_t by_rule = divide_up(length, static_cast<size_t>(best["streams"]));
  const double rule_cost =
      section.best("streamed", {{"streams", best["streams"]}, {"segment", by_rule}})["seconds"] /
      best["seconds"];
  section.figures = {{"best_streams", best["streams"]},
                     {"best_segment", best["segment"]},
                     {"rule_of_thumb_slowdown", rule_cost}};
  section.finding = fmt::format(
      "The best setting is {}, {:.2f} times as fast as unstreamed; the rule of thumb {}, since a segment of "
      "length / streams takes {:.2f} times as long.",
      figures_text(best.parameters), best["speedup"], rule_cost <= kTolerance ? "holds" : "fails", rule_cost);
  std::vector<const Case*> bars = section.select("streamed", {{"streams", best["streams"]}});
  bars.insert(bars.begin(), &section.cases.front());
  add_bars(
      section,
      fmt::format("{} of {} elements on {} streams", section.title, number_text(length), best["streams"]),
      "seconds", bars);
  add_lines(section,
            {.title = "Speed-up over unstreamed", .x = "segment", .y = "speedup", .split = "streams"});
}

void compare_settings(const Context& context, Section& section, size_t length, size_t bytes_moved,
                      const MakeTrial& make_trial) {
  const std::vector<cuda::Stream> streams = make_streams(kStreamCounts.back());
  const auto time = [&](Case& each, size_t segment, size_t stream_count) {
    context.time(each, make_trial(segment, std::span(streams).first(stream_count)));
    each.set_bandwidth(bytes_moved);
  };
  const std::vector<size_t> segments = segments_to_try(context.options, length);
  const Case& whole =
      section.add("unstreamed", {{"length", length}}, [&](Case& each) { time(each, length, 1); });
  for (const size_t stream_count : kStreamCounts) {
    for (const size_t segment : segments) {
      // With fewer segments than streams, some would stand idle.
      if (segment > divide_up(length, stream_count) && segment != context.options.segment) continue;
      section.add("streamed", {{"streams", stream_count}, {"segment", segment}}, [&](Case& each) {
        time(each, segment, stream_count);
        each.set("speedup", whole["seconds"] / each["seconds"]);
      });
    }
  }
  conclude(section, length);
}

size_t length_of(const Context& context, size_t default_bytes, size_t element_bytes) {
  const size_t length = context.options.length;
  if (length == 0) return context.fit(default_bytes) / element_bytes;
  if (context.fit(length * element_bytes) < length * element_bytes) {
    throw Skipped(fmt::format("--length needs {}, which is more than --max-bytes or the memory allows",
                              bytes_text(length * element_bytes)));
  }
  return length;
}

}  // namespace

void addition(const Context& context, Section& section) {
  const size_t length = length_of(context, 64 * kMiB, sizeof(float));
  const Addition vectors(length);
  compare_settings(context, section, length, 3 * length * sizeof(float),
                   [&](size_t segment, Streams streams) { return vectors.trial(segment, streams); });
}

void histogram(const Context& context, Section& section) {
  const size_t length = length_of(context, 128 * kMiB, 1);
  const Dataset dataset({kGray8, 256 * 256, divide_up(length, 256 * 256)}, Content::photo);
  const HostBytes memory = pinned_bytes(dataset.shape().bytes());
  dataset.write_to(memory.get());
  const Bytes pixels(memory.get(), length);
  const std::vector<uint32_t> expected = count_naively(kGray8, pixels);
  compare_settings(context, section, length, length, [&](size_t segment, Streams streams) {
    const auto counting = std::make_shared<Counting>(pixels, segment, streams);
    return Trial{
        .run = [counting] { return Sample{host_seconds([&] { counting->count(); })}; },
        .spoil = [counting] { counting->spoil(); },
        .is_right = [counting, &expected] { return std::ranges::equal(counting->result(), expected); }};
  });
}

}  // namespace histo::bench::streams
