#include "dataset/array/images.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <utility>

#include "dataset/archive/byte_stream.hpp"
#include "dataset/archive/unpacked.hpp"
#include "io/byte_reader.hpp"

namespace histo {
namespace {

// Scattered images take a pass over the array for each group, so their groups are large.
constexpr uint64_t kScatteredGroupBytes = uint64_t{32} << 20;
constexpr uint64_t kStreamedGroupBytes = uint64_t{4} << 20;

constexpr auto kSampleTypes = std::to_array<std::pair<std::string_view, SampleType>>({
    {"b1", SampleType::u8},
    {"u1", SampleType::u8},
    {"i1", SampleType::i8},
    {"u2", SampleType::u16},
    {"i2", SampleType::i16},
    {"u4", SampleType::u32},
    {"i4", SampleType::i32},
    {"u8", SampleType::u64},
    {"i8", SampleType::i64},
    {"f2", SampleType::f16},
    {"f4", SampleType::f32},
    {"f8", SampleType::f64},
});

void set_type(std::string_view type, RasterHeader& header) {
  const char foreign_order = std::endian::native == std::endian::little ? '>' : '<';
  const std::string_view code = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
  if (code.starts_with('O')) throw FileError("a pickled array, which histo never loads: save it as numbers");
  const auto known = std::ranges::find(kSampleTypes, code, [](const auto& pair) { return pair.first; });
  if (known == kSampleTypes.end()) {
    throw FileError(fmt::format("the array's type {} is no integer, float or bool", type.substr(0, 20)));
  }
  header.type = known->second;
  header.is_swapped = type.starts_with(foreign_order) && !code.ends_with('1') ? 1 : 0;
  header.is_bool = code == "b1" ? 1 : 0;
}

uint64_t product(uint64_t a, uint64_t b) {
  if (__builtin_mul_overflow(a, b, &a) || a > INT64_MAX) throw FileError("the array's shape is too large");
  return a;
}

// A header, and then a stretch of an array.
class RasterSource : public ByteSource {
 public:
  RasterSource(const RasterHeader& header, FileWindow samples)
      : header_(header), samples_(std::move(samples)) {}

  uint64_t size() const override { return sizeof header_ + samples_.size(); }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    if (offset < sizeof header_) {
      const size_t bytes = std::min<size_t>(into.size(), sizeof header_ - offset);
      std::copy_n(reinterpret_cast<const uint8_t*>(&header_) + offset, bytes, into.data());
      into = into.subspan(bytes);
      offset = sizeof header_;
    }
    samples_.read_at(offset - sizeof header_, into);
  }

 private:
  RasterHeader header_;
  FileWindow samples_;
};

}  // namespace

ArrayGeometry::ArrayGeometry(const ArrayLayout& layout, std::string names) : axes(std::move(names)) {
  set_type(layout.type, header);
  run_bytes = PixelFormat::bands(1, header.type).sample_bytes();
  std::string order = axes.find('C') == std::string::npos ? "C" : "";
  bool is_past_batch = axes.find('N') == std::string::npos;
  for (size_t stored = 0; stored < axes.size(); ++stored) {
    const size_t axis = layout.is_fortran ? axes.size() - 1 - stored : stored;
    const uint64_t size = layout.shape[axis];
    if (axes[axis] == 'N') {
      images = product(images, size);
      is_past_batch = true;
      continue;
    }
    if (size == 0 || size > UINT32_MAX) throw FileError(fmt::format("the array has an axis of {}", size));
    order += axes[axis];
    (axes[axis] == 'H' ? header.height : axes[axis] == 'W' ? header.width : header.channels) = size;
    uint64_t& extent = is_past_batch ? run_bytes : runs;
    extent = product(extent, size);
  }
  std::ranges::copy(order, header.order.begin());
  product(product(runs, run_bytes), images);
  if (images == 1) run_bytes *= std::exchange(runs, 1);
}

void ArrayGeometry::check_type(const std::string& type) {
  RasterHeader unused;
  set_type(type, unused);
}

bool ArrayGeometry::can_be_streamed() const { return runs == 1 && run_bytes <= kScatteredGroupBytes; }

struct ArrayImages::Group {
  Group(const ArrayGeometry& geometry, const Input& whole, std::shared_ptr<const ByteSource> source)
      : header(geometry.header), image_bytes(geometry.image_bytes()), file(whole, std::move(source)) {}

  RasterHeader header;
  uint64_t image_bytes;
  ArchiveFile file;
};

class ArrayImages::Image : public Member {
 public:
  Image(std::shared_ptr<const Group> bytes, uint64_t offset) : bytes_(std::move(bytes)), offset_(offset) {}

  std::shared_ptr<const ByteSource> open() const override {
    return std::make_shared<RasterSource>(bytes_->header,
                                          FileWindow(bytes_->file.open(), offset_, bytes_->image_bytes));
  }

 private:
  std::shared_ptr<const Group> bytes_;
  uint64_t offset_;
};

ArrayImages::ArrayImages(const Input& whole, const OpenContainer& open, uint64_t offset,
                         ArrayGeometry geometry, const Listing& listing, uint64_t first)
    : whole_(whole),
      geometry_(std::move(geometry)),
      source_(open.bytes),
      offset_(offset),
      first_(first),
      listing_(listing),
      entries_(whole, marked(open.stamp, geometry_.axes), listing) {
  if (geometry_.runs > 1 || (source_->is_slow_to_seek() && geometry_.can_be_streamed())) return;
  group_ = std::make_shared<const Group>(geometry_, whole_, source_);
  offset_in_group_ = offset_;
  end_of_group_ = geometry_.images;
}

std::optional<Input> ArrayImages::next() {
  const bool is_batch = geometry_.axes.find('N') != std::string::npos || whole_.path.empty();
  for (; next_ < geometry_.images; listing_.stop_if_unwanted()) {
    const uint64_t needed = ((geometry_.runs - 1) * geometry_.images + next_ + 1) * geometry_.run_bytes;
    if (needed > source_->size() - offset_) {
      throw FileError(fmt::format("the array ends early, at image {} of {}", next_, geometry_.images));
    }
    if (next_ == end_of_group_) gather_group();
    const uint64_t offset = std::exchange(offset_in_group_, offset_in_group_ + geometry_.image_bytes());
    std::optional<Input> entry = is_batch ? entries_.visible_entry_for(std::to_string(first_ + next_))
                                          : entry_for_whole(whole_, Input::Kind::member, {});
    ++next_;
    if (!entry) continue;
    entries_.attach(*entry, std::make_shared<Image>(group_, offset),
                    sizeof(RasterHeader) + geometry_.image_bytes(), 0);
    entry->role = Input::Role::image;
    entry->charged_bytes = std::exchange(uncharged_, 0);
    return entry;
  }
  return std::nullopt;
}

void ArrayImages::gather_group() {
  const auto& [header, axes, images, runs, run_bytes] = geometry_;
  const uint64_t image_bytes = geometry_.image_bytes();
  if (image_bytes > listing_.memory().total()) {
    throw FileError(
        "its images are scattered over the array and too large to gather: save it in C order with "
        "N first, or raise --max-image-memory");
  }
  const uint64_t whole_images = (source_->size() - offset_) / run_bytes - (runs - 1) * images;
  const uint64_t count =
      std::clamp<uint64_t>((runs > 1 ? kScatteredGroupBytes : kStreamedGroupBytes) / image_bytes, 1,
                           std::min(images, whole_images) - next_);
  const auto group = std::make_shared<Unpacked>(count * image_bytes, count * image_bytes);
  const uint64_t start = offset_ + next_ * run_bytes;
  if (runs == 1) source_->read_at(start, group->held());
  FileCursor cursor(*source_, start);
  for (uint64_t run = 0; runs > 1 && run < runs; ++run, cursor.skip(images * run_bytes)) {
    listing_.stop_if_unwanted();
    const uint8_t* from = cursor.ahead(count * run_bytes).data();
    uint8_t* into = &group->held()[run * run_bytes];
    for (uint64_t image = 0; image < count; ++image) {
      std::memcpy(into + image * image_bytes, from + image * run_bytes, run_bytes);
    }
  }
  group_ = std::make_shared<const Group>(geometry_, Input{.kind = Input::Kind::member}, group);
  offset_in_group_ = 0;
  end_of_group_ = next_ + count;
  uncharged_ = group->size();
}

}  // namespace histo
