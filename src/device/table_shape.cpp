#include "device/table_shape.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace histo {
namespace {

// Gives the whole histogram's run.
PackedRun append_histogram(std::string& histograms, std::span<const PackAnswer> answers, const char* packed) {
  PackedRun all{};
  for (const PackAnswer& answer : answers) all = all + answer.run;
  if (all.bins != 0) histograms.reserve(histograms.size() + all.bytes + 2 * kMostVarintBytes);
  append_varint(histograms, all.bins);
  PackedRun::Edge before{kKeyBeforeFirst, 0};
  for (const auto& [run, offset] : answers) {
    if (run.bins == 0) continue;
    for_each_number_of(run.first, before, [&](uint64_t number) { append_varint(histograms, number); });
    histograms.append(packed + offset, run.bytes);
    before = run.last;
  }
  return all;
}

}  // namespace

std::vector<PackedChannel> TableShape::join(const PackAnswer* answers, const char* packed) const {
  std::vector<PackedChannel> channels(size_t{format.channels} * tables);
  const size_t of_histogram = TableShape{format}.stretches_in_channel();
  for (PackedChannel& channel : channels) {
    const std::span own(answers, stretches_in_channel());
    const PackedRun all = append_histogram(channel.histograms, own.first(of_histogram), packed);
    if (format.is_wide()) append_histogram(channel.histograms, own.subspan(of_histogram), packed);
    channel.left_out = all.left_out;
    channel.sums = {all.samples, all.keys, all.squares};
    answers += own.size();
  }
  return channels;
}

ImageCounts TableShape::unpack(std::span<const PackedChannel> channels) const {
  ImageCounts counts(channels.size());
  for (size_t c = 0; c < counts.size(); ++c) {
    Unpacker in(channels[c].histograms);
    counts[c].histogram = in.histogram(UINT32_MAX);
    if (format.is_wide()) counts[c].in_range = in.histogram(UINT32_MAX);
  }
  return counts;
}

void TableShape::append(ImageCounts& counts, uint64_t first, std::span<const uint64_t> counters) const {
  // Most of a deep table is empty.
  constexpr size_t kAtOnce = 64;
  for (size_t at = 0; at < counters.size(); at += kAtOnce) {
    const std::span some = counters.subspan(at, std::min(kAtOnce, counters.size() - at));
    if (std::reduce(some.begin(), some.end(), uint64_t{0}, std::bit_or()) == 0) continue;
    ChannelCounts* channel = &counts[(first + at) / keys()];
    auto key = static_cast<uint32_t>((first + at) % keys());
    const bool is_wide = format.is_wide();
    for (const uint32_t end = keys(); const uint64_t count : some) {
      if (count != 0 && is_wide && key >= kFloatKeys) {
        channel->in_range.push_back({key - kFloatKeys, count});
      } else if (count != 0) {
        channel->histogram.push_back({is_wide ? sketch_key_of(key) : key, count});
      }
      if (++key < end) continue;
      key = 0;
      ++channel;
    }
  }
}

}  // namespace histo
