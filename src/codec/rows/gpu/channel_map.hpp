#pragma once

#include <optional>

#include "core/count_options.hpp"
#include "core/luma.hpp"
#include "core/pixel_format.hpp"

namespace histo {

struct StoredPixels;

// How a GPU gets from a pixel's stored samples to the channels that are counted.
struct ChannelMap {
  enum class Rule : uint32_t {
    own,      // each channel is the sample of its number
    first,    // each is the first sample
    luma,     // of the first three
    palette,  // the only sample, of up to 8 bits, is looked up
  };

  Rule rule;
  PixelFormat counted;
  uint32_t colors;
  uint8_t palette[256][4];

  // Nothing for pixels that only the CPU converts. Throws FileError for those that it refuses.
  static std::optional<ChannelMap> of(const StoredPixels& stored, ColorMode color);

  HISTO_SHARED uint32_t sample_for(uint32_t channel) const { return rule == Rule::own ? channel : 0; }
};

}  // namespace histo
