#pragma once

#include <map>
#include <vector>

#include "core/bin_table.hpp"
#include "core/result.hpp"

namespace histo {

// By median-frequency balancing.
void set_weights(std::vector<MaskClass>& classes);
// Counted or ignored.
uint64_t pixels_in(const ImageCounts& counts);

// Pools counts by key. Not thread-safe: each worker keeps its own, and they are merged once.
class Totals {
 public:
  Totals() = default;
  explicit Totals(bool keeps_averages) : keeps_averages_(keeps_averages) {}

  void add_image(const GroupKey& key, const ImageCounts& counts);
  // For images whose samples arrive through add_samples, summed elsewhere.
  void add_images(const GroupKey& key, uint64_t images);
  void add_samples(const GroupKey& key, const ImageCounts& counts);
  // The two halves of that. Only the moments depend on the order.
  void add_bins(const GroupKey& key, const ImageCounts& counts);
  void add_moments(const GroupKey& key, const ImageCounts& counts);
  // The same as add_bins(), and for a mask which classes it has.
  void add_own_bins(const GroupKey& key, const ImageCounts& image);
  // Only what the image adds to the averages.
  void add_averages(const GroupKey& key, const ImageCounts& counts);
  void add_group(const Group& group);

  // Gives back the memory that only adding needs.
  void pack();
  // Empties it.
  std::vector<Group> take_groups();

 private:
  struct ChannelTotal {
    BinTable histogram;
    uint64_t ignored = 0;
    Moments moments;
    BinTable in_range;
    ChannelLabels labels;
  };
  struct GroupTotal {
    uint64_t images = 0;
    std::string convention;  // of its layer: the first by name, if the files differ
    std::vector<ChannelTotal> channels;
    BinTable class_images;
    BinTable class_image_pixels;
    std::vector<ImageAverages> averages;
  };

  static std::vector<MaskClass> classes_of(GroupTotal& total, const Histogram& pixels);

  bool keeps_averages_ = false;
  std::map<GroupKey, GroupTotal> groups_;
};

}  // namespace histo
