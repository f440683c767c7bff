#include "device/table_shape.hpp"

#include <bit>

namespace histo {
namespace {

// The inverse of float_key(), toward zero.
float float_of(uint32_t key) {
  const uint32_t ordered = key << kFloatKeyShift;
  constexpr uint32_t kDropped = (1U << kFloatKeyShift) - 1;
  return std::bit_cast<float>((ordered & kFloatSign) != 0 ? ordered ^ kFloatSign : ~(ordered | kDropped));
}

}  // namespace

void TableShape::append(ImageCounts& counts, uint32_t counter, uint64_t count) const {
  const uint32_t keys_in_channel = keys();
  ChannelCounts& channel = counts[counter / keys_in_channel];
  const uint32_t key = counter % keys_in_channel;
  if (!format.is_wide()) {
    channel.histogram.push_back({key, count});
  } else if (key < kFloatKeys) {
    channel.histogram.push_back({sketch_key(float_of(key)), count});
  } else {
    channel.in_range.push_back({key - kFloatKeys, count});
  }
}

}  // namespace histo
