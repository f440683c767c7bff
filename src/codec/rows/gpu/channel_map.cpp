#include "codec/rows/gpu/channel_map.hpp"

#include <algorithm>

#include "codec/rows/stored_pixels.hpp"
#include "count/transform/color.hpp"

namespace histo {
namespace {

void fill_palette(const StoredPixels& stored, ChannelMap& map) {
  const uint32_t values = 1U << stored.bits;
  map.colors = stored.palette.empty() ? values : std::min<uint32_t>(values, stored.palette.size());
  const bool to_gray = map.counted.model == ColorModel::gray;
  for (uint32_t value = 0; value < map.colors; ++value) {
    uint8_t* color = map.palette[value];
    if (stored.palette.empty()) {
      std::fill_n(color, 4, (stored.invert_first_channel ? values - 1 - value : value) * stored.scale);
    } else {
      std::ranges::copy(stored.palette[value], color);
      if (to_gray) color[0] = luma_of(color[0], color[1], color[2]);
    }
  }
}

}  // namespace

std::optional<ChannelMap> ChannelMap::of(const StoredPixels& stored, ColorMode color) {
  const PixelFormat from = stored.format;
  ChannelMap map{Rule::own, counted_format(from, color)};
  if (map.counted.type != from.type) return std::nullopt;
  if (map.counted != from && color != ColorMode::index) {
    if (from.model == ColorModel::cmyk) return std::nullopt;
    if (from.channels < 3) map.rule = Rule::first;
    if (from.channels >= 3 && color == ColorMode::gray) map.rule = Rule::luma;
  }

  if (stored.bits <= 8 && (!stored.palette.empty() || from.model == ColorModel::gray)) {
    map.rule = Rule::palette;
    fill_palette(stored, map);
  } else if (stored.bits != 8 * from.sample_bytes() || stored.invert_first_channel ||
             !stored.palette.empty()) {
    return std::nullopt;
  }
  return map;
}

}  // namespace histo
