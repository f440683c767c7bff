#include "pipeline/channels.hpp"

#include <algorithm>

namespace histo {

ImageCounts in_channel(uint32_t channel, ImageCounts counts) {
  counts.insert(counts.begin(), channel * counts.size(), {});
  return counts;
}

void name_bands(const Decoder& decoder, FileRecord& record) {
  const Stack* stack = decoder.stack();
  if (stack == nullptr) return;
  const PixelFormat page = decoder.info().format;
  record.image.format = PixelFormat::bands(stack->channels * page.channels, page.type);
  const auto name = [&](ImageCounts& bands) {
    bands.resize(record.image.format.channels);
    for (size_t band = 0; band < std::min(bands.size(), stack->labels.size()); ++band)
      bands[band].labels.add(stack->labels[band]);
  };
  name(record.channels);
  for (ClassCounts& of_class : record.classes) name(of_class.channels);
  if (stack->rests_on_other_file) record.stamp.reset();
}

}  // namespace histo
