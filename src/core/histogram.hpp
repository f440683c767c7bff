#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "core/count_options.hpp"
#include "core/image_info.hpp"
#include "core/sketch.hpp"

namespace histo {

struct Bin {
  uint32_t key = 0;  // the bin's number, or for wide samples a sketch key
  uint64_t count = 0;

  friend bool operator==(const Bin&, const Bin&) = default;
};

// The bins that are not empty, by rising key, so that cost follows pixels and not bins.
using Histogram = std::vector<Bin>;

// Sorts bins by key and adds up those that share one.
Histogram histogram_of(std::vector<Bin> bins);

// Running statistics that merge without cancellation.
struct Moments {
  uint64_t count = 0;
  long double min = std::numeric_limits<long double>::infinity();
  long double max = -std::numeric_limits<long double>::infinity();
  long double mean = 0;
  long double squared_deviations = 0;

  void merge(const Moments& other);

  friend bool operator==(const Moments&, const Moments&) = default;
};

// What files call a channel: one name, unless they disagree. The first few in sorted order are kept.
class ChannelLabels {
 public:
  // An empty name adds nothing, and a long one is cut.
  void add(std::string name);
  void add(const ChannelLabels& other);

  const std::vector<std::string>& names() const { return names_; }
  // "DAPI", or "DAPI / GFP"
  std::string text() const;

  friend bool operator==(const ChannelLabels&, const ChannelLabels&) = default;

 private:
  std::vector<std::string> names_;
};

// All that is known of one channel, of one image or of many.
struct ChannelCounts {
  Histogram histogram;
  uint64_t ignored = 0;
  // Only for wide samples, whose histogram is not exact:
  Moments moments;
  Histogram in_range;  // with a range, keyed by EvenBins::slot_of
  ChannelLabels labels;

  void merge(const ChannelCounts& other);

  friend bool operator==(const ChannelCounts&, const ChannelCounts&) = default;
};

using ImageCounts = std::vector<ChannelCounts>;

// An image's pixels under one label of its mask.
struct ClassCounts {
  uint32_t id = 0;
  ImageCounts channels;

  friend bool operator==(const ClassCounts&, const ClassCounts&) = default;
};

// `into` may be empty.
void merge(ImageCounts& into, const ImageCounts& other);

// "band2", or "band2 GFP" if the files name it.
std::string channel_title(PixelFormat format, const ImageCounts& channels, uint32_t channel);

// From a table of `format.bins()` counters for each channel in turn.
ImageCounts from_dense(PixelFormat format, std::span<const uint32_t> table);
ImageCounts from_dense(PixelFormat format, std::span<const uint64_t> table);
std::vector<uint64_t> to_dense(const Histogram& histogram, size_t bins);

// The values that are left out of an image: the ignored ones and its nodata value.
std::vector<long double> values_left_out(const ImageInfo& image, const CountOptions& options);
// Those values' bins. Wide samples are left out as they are counted, and have none.
std::vector<uint32_t> keys_left_out(const ImageInfo& image, const CountOptions& options);
// Moves those bins to `ignored`.
void leave_out(ImageCounts& counts, const ImageInfo& image, const CountOptions& options);

}  // namespace histo
