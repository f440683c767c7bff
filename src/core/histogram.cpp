#include "core/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace histo {
namespace {

Histogram sum_of(const Histogram& a, const Histogram& b) {
  Histogram sum;
  sum.reserve(std::max(a.size(), b.size()));
  auto next = a.begin();
  for (Bin bin : b) {
    while (next != a.end() && next->key < bin.key) sum.push_back(*next++);
    if (next != a.end() && next->key == bin.key) bin.count += (next++)->count;
    sum.push_back(bin);
  }
  sum.insert(sum.end(), next, a.end());
  return sum;
}

template <typename Count>
ImageCounts sparse_counts(PixelFormat format, std::span<const Count> table) {
  ImageCounts counts(format.channels);
  for (size_t channel = 0; channel < counts.size(); ++channel) {
    const auto bins = table.subspan(channel * format.bins(), format.bins());
    Histogram& histogram = counts[channel].histogram;
    histogram.resize(bins.size() - static_cast<size_t>(std::ranges::count(bins, Count{0})));
    // Without a branch on the count, which nothing predicts.
    Bin* next = histogram.data();
    const Bin* const end = next + histogram.size();
    for (uint32_t key = 0; next != end; ++key) {
      const Count count = bins[key];
      next->key = key;
      next->count = count;
      next += count != 0 ? 1 : 0;
    }
  }
  return counts;
}

}  // namespace

Histogram histogram_of(std::vector<Bin> bins) {
  if (!std::ranges::is_sorted(bins, {}, &Bin::key)) std::ranges::sort(bins, {}, &Bin::key);
  size_t filled = 0;
  for (const Bin bin : bins) {
    if (filled > 0 && bins[filled - 1].key == bin.key) {
      bins[filled - 1].count += bin.count;
    } else {
      bins[filled++] = bin;
    }
  }
  bins.resize(filled);
  return bins;
}

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  const long double share = static_cast<long double>(other.count) / (count + other.count);
  const long double shift = other.mean - mean;
  squared_deviations += other.squared_deviations + shift * shift * share * count;
  mean += shift * share;
  count += other.count;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

void ChannelLabels::add(std::string name) {
  constexpr size_t kMostNames = 4;
  constexpr size_t kMostBytes = 100;
  size_t end = std::min(name.size(), kMostBytes);
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;  // not within a character
  name.resize(end);
  const auto place = std::ranges::lower_bound(names_, name);
  if (name.empty() || (place != names_.end() && *place == name)) return;
  names_.insert(place, std::move(name));
  if (names_.size() > kMostNames) names_.pop_back();
}

void ChannelLabels::add(const ChannelLabels& other) {
  for (const std::string& name : other.names_) add(name);
}

std::string ChannelLabels::text() const {
  std::string text;
  for (const std::string& name : names_) text += (text.empty() ? "" : " / ") + name;
  return text;
}

void ChannelCounts::merge(const ChannelCounts& other) {
  histogram = sum_of(histogram, other.histogram);
  ignored += other.ignored;
  moments.merge(other.moments);
  in_range = sum_of(in_range, other.in_range);
  labels.add(other.labels);
}

void merge(ImageCounts& into, const ImageCounts& other) {
  into.resize(std::max(into.size(), other.size()));
  for (size_t channel = 0; channel < other.size(); ++channel) into[channel].merge(other[channel]);
}

std::string channel_title(PixelFormat format, const ImageCounts& channels, uint32_t channel) {
  const std::string label = channels.at(channel).labels.text();
  return format.channel_name(channel) + (label.empty() ? "" : " " + label);
}

ImageCounts from_dense(PixelFormat format, std::span<const uint32_t> table) {
  return sparse_counts(format, table);
}

ImageCounts from_dense(PixelFormat format, std::span<const uint64_t> table) {
  return sparse_counts(format, table);
}

std::vector<uint64_t> to_dense(const Histogram& histogram, size_t bins) {
  std::vector<uint64_t> dense(bins);
  for (const Bin& bin : histogram) dense.at(bin.key) = bin.count;
  return dense;
}

std::vector<long double> values_left_out(const ImageInfo& image, const CountOptions& options) {
  std::vector<long double> values = options.ignore;
  for (const long double value : options.ignore) {
    // A volume may have been stored as floats, whose 0.1 is not a double's. A whole number means itself.
    const bool is_whole = value == std::floor(value) && std::abs(value) < 0x1p64;
    if (image.format.is_intensity() && !is_whole) values.push_back(static_cast<float>(value));
  }
  if (image.nodata && !options.keep_nodata) values.push_back(*image.nodata);
  return values;
}

std::vector<uint32_t> keys_left_out(const ImageInfo& image, const CountOptions& options) {
  std::vector<uint32_t> keys;
  if (image.format.is_wide()) return keys;
  for (const long double value : values_left_out(image, options)) {
    if (const auto key = image.format.bin_of(value)) keys.push_back(*key);
  }
  return keys;
}

void leave_out(ImageCounts& counts, const ImageInfo& image, const CountOptions& options) {
  for (const uint32_t key : keys_left_out(image, options)) {
    for (ChannelCounts& channel : counts) {
      const auto bin = std::ranges::lower_bound(channel.histogram, key, {}, &Bin::key);
      if (bin == channel.histogram.end() || bin->key != key) continue;
      channel.ignored += bin->count;
      channel.histogram.erase(bin);
    }
  }
}

}  // namespace histo
