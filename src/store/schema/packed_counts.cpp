#include "store/schema/packed_counts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "core/even_bins.hpp"
#include "core/packed_bins.hpp"

namespace histo {
namespace {

// In place of a class's number: the names of the channels follow.
constexpr uint64_t kLabelsMark = UINT32_MAX;
// Likewise: the hash of a DICOM series follows.
constexpr uint64_t kSeriesMark = kLabelsMark + 1;

// A long double's layout differs between machines; an exponent and two doubles hold it anywhere.
char* put_real(char* out, long double value) {
  int exponent = 0;
  const long double fraction = std::frexp(value, &exponent);
  const auto high = static_cast<double>(fraction);
  const double low = std::isfinite(high) ? static_cast<double>(fraction - high) : 0;
  out = put_varint(out, zigzag(static_cast<uint64_t>(exponent)));
  return put_varint(put_varint(out, std::bit_cast<uint64_t>(high)), std::bit_cast<uint64_t>(low));
}

long double real_from(Unpacker& in) {
  const auto exponent = static_cast<int>(unzigzag(in.varint()));
  const long double high = std::bit_cast<double>(in.varint());
  const auto low = std::bit_cast<double>(in.varint());
  return std::ldexp(low == 0 ? high : high + low, exponent);  // a sum would lose the sign of -0
}

ImageCounts channels_from(Unpacker& in, PixelFormat format) {
  ImageCounts counts(format.channels);
  for (ChannelCounts& channel : counts) {
    channel.ignored = in.varint();
    channel.histogram = in.histogram(format.is_wide() ? key_limit(format) : format.bins());
    if (!format.is_wide()) continue;
    channel.in_range = in.histogram(EvenBins::kMaxCount + 2);
    Moments& moments = channel.moments;
    moments.count = in.varint();
    for (long double* value : {&moments.min, &moments.max, &moments.mean, &moments.squared_deviations}) {
      if (moments.count > 0) *value = real_from(in);
    }
  }
  return counts;
}

// `from_device`, unless it is empty, has the bins that `counts` lacks.
std::string pack_channels(PixelFormat format, const ImageCounts& counts,
                          std::span<const PackedChannel> from_device = {}) {
  constexpr size_t kVarintsBesideBins = 17;
  size_t most_bytes = 0;
  for (const ChannelCounts& channel : counts)
    most_bytes +=
        (kVarintsBesideBins + 2 * (channel.histogram.size() + channel.in_range.size())) * kMostVarintBytes;
  for (const PackedChannel& channel : from_device) most_bytes += channel.histograms.size();
  // Mostly only a tenth of it is touched.
  const auto room = std::make_unique_for_overwrite<char[]>(most_bytes);
  char* out = room.get();
  for (size_t c = 0; c < counts.size(); ++c) {
    const ChannelCounts& channel = counts[c];
    if (from_device.empty()) {
      out = put_histogram(put_varint(out, channel.ignored), channel.histogram);
      if (format.is_wide()) out = put_histogram(out, channel.in_range);
    } else {
      out = put_varint(out, channel.ignored + from_device[c].left_out);
      out += from_device[c].histograms.copy(out, std::string::npos);
    }
    if (!format.is_wide()) continue;
    const Moments& moments = channel.moments;
    out = put_varint(out, moments.count);
    for (const long double value : {moments.min, moments.max, moments.mean, moments.squared_deviations}) {
      if (moments.count > 0) out = put_real(out, value);
    }
  }
  return {room.get(), out};
}

std::string with_labels(std::string packed, const ImageCounts& counts) {
  if (std::ranges::all_of(counts, [](const ChannelCounts& it) { return it.labels.names().empty(); }))
    return packed;
  append_varint(packed, kLabelsMark);
  for (const ChannelCounts& channel : counts) {
    append_varint(packed, channel.labels.names().size());
    for (const std::string& name : channel.labels.names()) {
      append_varint(packed, name.size());
      packed += name;
    }
  }
  return packed;
}

}  // namespace

std::string pack_counts(PixelFormat format, const ImageCounts& counts) {
  return with_labels(pack_channels(format, counts), counts);
}

std::string pack_counts(const FileRecord& record) {
  const PixelFormat format = record.image.format;
  std::string packed =
      with_labels(pack_channels(format, record.channels, record.packed_bins), record.channels);
  if (record.image.series != 0) {
    append_varint(packed, kSeriesMark);
    append_varint(packed, record.image.series);
  }
  for (const ClassCounts& of_class : record.classes) {
    append_varint(packed, of_class.id);
    packed += pack_channels(format, of_class.channels);
  }
  return packed;
}

bool unpack_counts(std::string_view packed, FileRecord& record) {
  const PixelFormat format = record.image.format;
  if (format.channels > packed.size()) return false;
  Unpacker in(packed);
  ImageCounts& counts = record.channels = channels_from(in, format);
  while (in.has_more()) {
    const uint64_t mark = in.varint();
    if (mark < kLabelsMark) {
      ImageCounts& of_class =
          record.classes.emplace_back(ClassCounts{static_cast<uint32_t>(mark), channels_from(in, format)})
              .channels;
      for (size_t c = 0; c < counts.size(); ++c) of_class[c].labels = counts[c].labels;
    } else if (mark > kSeriesMark || !record.classes.empty()) {
      return false;
    } else if (mark == kSeriesMark) {
      record.image.series = in.varint();
    } else {
      for (ChannelCounts& channel : counts) {
        for (uint64_t names = in.varint(); names > 0 && in.has_more(); --names) channel.labels.add(in.text());
      }
    }
  }
  return in.ended_well();
}

std::optional<ImageCounts> unpack_counts(PixelFormat format, std::string_view packed) {
  FileRecord record{.image = {format}};
  if (!unpack_counts(packed, record) || !record.classes.empty()) return std::nullopt;
  return std::move(record.channels);
}

}  // namespace histo
