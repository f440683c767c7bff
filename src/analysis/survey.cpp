#include "analysis/survey.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "analysis/breakdowns.hpp"
#include "store/replay.hpp"

namespace histo {
namespace {

struct ChannelFacts {
  double lowest = 0;
  double highest = 0;
  double mean = 0;
};

// A fraction of the work of statistics_of, which matters for a million images.
std::optional<ChannelFacts> facts_of(PixelFormat format, const ChannelCounts& channel) {
  if (channel.histogram.empty()) return std::nullopt;
  if (format.is_wide()) {
    const Moments& moments = channel.moments;
    return {{static_cast<double>(moments.min), static_cast<double>(moments.max),
             static_cast<double>(moments.mean)}};
  }
  uint64_t count = 0;
  unsigned __int128 sum = 0;
  for (const Bin& bin : channel.histogram) {
    count += bin.count;
    sum += static_cast<unsigned __int128>(bin.count) * bin.key;
  }
  return {{value_of(format, channel.histogram.front().key), value_of(format, channel.histogram.back().key),
           static_cast<double>(sum) / static_cast<double>(count) + format.lowest_value()}};
}

uint64_t hash_of_histograms(const FileRecord& record) {
  const PixelFormat format = record.image.format;
  uint64_t hash = static_cast<uint64_t>(format.model) << 8 | static_cast<uint64_t>(format.type);
  std::vector<uint64_t> words;
  for (const ChannelCounts& channel : record.channels) {
    words.resize(channel.histogram.size());
    std::ranges::transform(channel.histogram, words.begin(),
                           [](const Bin& bin) { return uint64_t{bin.key} << 40 ^ bin.count; });
    words.push_back(channel.ignored);
    hash = XXH3_64bits_withSeed(words.data(), words.size() * sizeof(uint64_t), hash);
  }
  return hash;
}

class SurveySink : public RecordSink {
 public:
  explicit SurveySink(Survey& survey) : survey_(survey) {}

  std::function<void()> prepare(std::span<const FileRecord> records) override {
    std::vector<Image> images;
    for (const FileRecord& record : records) {
      if (record.outcome != Outcome::counted) continue;
      const ImageInfo& info = record.image;
      Image& image = images.emplace_back(
          Image{{record.path, record.root_length, info.format, info.width, info.height,
                 record.content_hash.value_or(ContentHash{}), hash_of_histograms(record)}});
      for (const ChannelCounts& channel : record.channels)
        image.channels.push_back(facts_of(info.format, channel));
    }
    return [this, images = std::move(images)]() mutable {
      for (Image& image : images) add(std::move(image));
    };
  }

 private:
  struct Image {
    ImageFacts facts;
    std::vector<std::optional<ChannelFacts>> channels;
  };

  void add(Image image) {
    PerImageValues& values = survey_.values[image.facts.format];
    values.means.resize(image.channels.size());
    ChannelFacts colors{HUGE_VAL, -HUGE_VAL, 0};
    uint32_t seen = 0;
    for (uint32_t number = 0; number < image.channels.size(); ++number) {
      const auto& channel = image.channels[number];
      if (!channel) continue;
      values.means[number].push_back(channel->mean);
      if (number >= color_channels(image.facts.format)) continue;
      ++seen;
      colors = {std::min(colors.lowest, channel->lowest), std::max(colors.highest, channel->highest),
                colors.mean + (channel->mean / seen - colors.mean / seen)};
    }
    if (seen > 0) {
      values.lowest.push_back(colors.lowest);
      values.highest.push_back(colors.highest);
      values.brightness.push_back(colors.mean);
    }
    survey_.images.push_back(std::move(image.facts));
  }

  Survey& survey_;
};

}  // namespace

Survey survey_of(Store& store, const SummaryOptions& options, const std::atomic<bool>* cancel) {
  Survey survey{store.name(), store.settings().directory};
  SurveySink sink(survey);
  Breakdowns breakdowns(store.settings().options, options);
  survey.result = replay(store, std::array<RecordSink*, 2>{&sink, &breakdowns}, cancel);
  breakdowns.add_to(survey.result);
  sort_notes(survey.result);
  return survey;
}

uint32_t color_channels(PixelFormat format) { return format.channels - (format.has_alpha() ? 1 : 0); }

const Group* group_of(const Result& result, PixelFormat format) {
  const auto group = std::ranges::find(result.groups, format, &Group::format);
  return group == result.groups.end() ? nullptr : &*group;
}

}  // namespace histo
