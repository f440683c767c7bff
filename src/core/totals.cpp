#include "core/totals.hpp"

#include <algorithm>
#include <utility>

#include "core/statistics.hpp"

namespace histo {
namespace {

double frequency_of(const MaskClass& mask_class) {
  return static_cast<double>(mask_class.pixels) / static_cast<double>(mask_class.pixels_of_those_images);
}

void add(ImageAverages& sum, const ImageAverages& more) {
  sum = {sum.images + more.images, sum.sum_of_means + more.sum_of_means, sum.sum_of_stds + more.sum_of_stds};
}

}  // namespace

void set_weights(std::vector<MaskClass>& classes) {
  if (classes.empty()) return;
  std::vector<double> frequencies(classes.size());
  std::ranges::transform(classes, frequencies.begin(), frequency_of);
  std::ranges::sort(frequencies);
  const double median = (frequencies[(classes.size() - 1) / 2] + frequencies[classes.size() / 2]) / 2;
  for (MaskClass& mask_class : classes) mask_class.weight = median / frequency_of(mask_class);
}

uint64_t pixels_in(const ImageCounts& counts) {
  return counts.empty() ? 0 : total_count(counts[0].histogram) + counts[0].ignored;
}

void Totals::add_image(const GroupKey& key, const ImageCounts& counts) {
  add_images(key, 1);
  add_own_bins(key, counts);
  if (key.format.is_wide()) add_moments(key, counts);
  if (keeps_averages_) add_averages(key, counts);
}

void Totals::add_own_bins(const GroupKey& key, const ImageCounts& image) {
  if (image.empty()) return;
  add_bins(key, image);
  if (!key.format.is_labels()) return;
  GroupTotal& total = groups_[key];
  const uint64_t pixels = total_count(image[0].histogram);
  for (const Bin& bin : image[0].histogram) {
    ++total.class_images[bin.key];
    total.class_image_pixels[bin.key] += pixels;
  }
}

void Totals::add_averages(const GroupKey& key, const ImageCounts& counts) {
  std::vector<ImageAverages>& averages = groups_[key].averages;
  averages.resize(key.format.channels);
  for (size_t c = 0; c < counts.size(); ++c) {
    const Statistics statistics = statistics_of(key.format, counts[c]);
    if (statistics.count > 0) add(averages[c], {1, statistics.mean, statistics.std});
  }
}

void Totals::add_images(const GroupKey& key, uint64_t images) {
  GroupTotal& total = groups_[key];
  if (images > 0 && (total.images == 0 || key.layer.convention < total.convention))
    total.convention = key.layer.convention;
  total.images += images;
}

void Totals::add_samples(const GroupKey& key, const ImageCounts& counts) {
  add_bins(key, counts);
  if (key.format.is_wide()) add_moments(key, counts);
}

void Totals::add_moments(const GroupKey& key, const ImageCounts& counts) {
  std::vector<ChannelTotal>& channels = groups_[key].channels;
  channels.resize(key.format.channels);
  for (size_t c = 0; c < counts.size(); ++c) channels.at(c).moments.merge(counts[c].moments);
}

void Totals::add_bins(const GroupKey& key, const ImageCounts& counts) {
  std::vector<ChannelTotal>& channels = groups_[key].channels;
  channels.resize(key.format.channels);
  for (size_t c = 0; c < counts.size(); ++c) {
    channels.at(c).histogram.add(counts[c].histogram);
    channels[c].ignored += counts[c].ignored;
    channels[c].in_range.add(counts[c].in_range);
    channels[c].labels.add(counts[c].labels);
  }
}

void Totals::add_group(const Group& group) {
  add_images(group, group.images);
  add_samples(group, group.channels);
  GroupTotal& total = groups_[group];
  total.averages.resize(std::max(total.averages.size(), group.averages.size()));
  for (size_t c = 0; c < group.averages.size(); ++c) add(total.averages[c], group.averages[c]);
  for (const MaskClass& mask_class : group.classes) {
    total.class_images[mask_class.id] += mask_class.images;
    total.class_image_pixels[mask_class.id] += mask_class.pixels_of_those_images;
  }
}

std::vector<MaskClass> Totals::classes_of(GroupTotal& total, const Histogram& pixels) {
  const Histogram images = total.class_images.take();
  const Histogram image_pixels = total.class_image_pixels.take();
  std::vector<MaskClass> classes;
  for (size_t i = 0; i < images.size(); ++i) {
    classes.push_back({images[i].key, pixels.at(i).count, images[i].count, image_pixels.at(i).count});
  }
  set_weights(classes);
  return classes;
}

void Totals::pack() {
  for (auto& [key, total] : groups_) {
    for (ChannelTotal& channel : total.channels) {
      channel.histogram.pack();
      channel.in_range.pack();
    }
    total.class_images.pack();
    total.class_image_pixels.pack();
  }
}

std::vector<Group> Totals::take_groups() {
  std::vector<Group> groups;
  for (auto& [key, total] : std::exchange(groups_, {})) {
    Group group{key, total.images};
    group.layer.convention = total.convention;
    for (ChannelTotal& channel : total.channels) {
      group.channels.push_back({channel.histogram.take(), channel.ignored, channel.moments,
                                channel.in_range.take(), channel.labels});
    }
    group.channels.resize(key.format.channels);
    if (key.format.channels == 1) group.channels[0].labels.add(key.channel_names);
    group.classes = classes_of(total, group.channels.front().histogram);
    group.averages = total.averages;
    groups.push_back(std::move(group));
  }
  sort_groups(groups);
  return groups;
}

}  // namespace histo
