#include "analysis/survey.hpp"

#include <xxhash.h>

#include <algorithm>

#include "analysis/breakdowns.hpp"
#include "store/replay.hpp"

namespace histo {
namespace {

uint64_t hash_of_histograms(const FileRecord& record) {
  const PixelFormat format = record.image.format;
  uint64_t hash = static_cast<uint64_t>(format.model) << 8 | static_cast<uint64_t>(format.type);
  std::vector<uint64_t> words;
  for (const ChannelCounts& channel : record.channels) {
    words.resize(channel.histogram.size());
    std::ranges::transform(channel.histogram, words.begin(),
                           [](const Bin& bin) { return std::rotl(uint64_t{bin.key}, 38) ^ bin.count; });
    words.push_back(channel.ignored);
    hash = XXH3_64bits_withSeed(words.data(), words.size() * sizeof(uint64_t), hash);
  }
  return hash;
}

class SurveySink : public RecordSink {
 public:
  explicit SurveySink(Survey& survey) : survey_(survey) {}

  std::function<void()> prepare(std::span<const FileRecord> records) override {
    std::vector<std::pair<ImageFacts, ImageFigures>> images;
    for (const FileRecord& record : records) {
      if (record.outcome != Outcome::counted) continue;
      const ImageInfo& info = record.image;
      images.emplace_back(
          ImageFacts{record.path, record.root_length, info.format, info.width, info.height, info.pages,
                     record.content_hash.value_or(ContentHash{}), hash_of_histograms(record)},
          record);
    }
    return [this, images = std::move(images)]() mutable {
      for (auto& [facts, figures] : images) {
        survey_.values[facts.format].add(figures);
        survey_.images.push_back(std::move(facts));
      }
    };
  }

 private:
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

const Group* group_of(const Result& result, PixelFormat format) {
  const auto group = std::ranges::find(result.groups, format, &Group::format);
  return group == result.groups.end() ? nullptr : &*group;
}

}  // namespace histo
