#include "device/batch.hpp"

#include <algorithm>
#include <cstring>

#include "device/copy_past_cache.hpp"

namespace histo {
namespace {

constexpr uint64_t kAlignment = 256;
// For aligning the payload's next item, the four descriptor lists, the results, the tables and the scratch.
constexpr uint64_t kPadding = 8 * kAlignment;
constexpr uint64_t kWordBins = 65536;
// Its descriptor, and a page for its results and alignment.
constexpr uint64_t kMostJpegOverhead = sizeof(jpeg::Job) + 4096;

uint64_t table_bytes(PixelFormat format) { return sizeof(uint32_t) * format.bins() * format.channels; }

uint64_t sparse_answer_bytes(uint64_t pixels) {
  return sizeof(SparseBin) * (1 + std::min(pixels, kWordBins));
}

ImageCounts read_sparse(const uint8_t* answers, uint64_t pitch, uint32_t channels) {
  ImageCounts counts(channels);
  for (uint32_t channel = 0; channel < channels; ++channel) {
    const auto* answer = reinterpret_cast<const SparseBin*>(answers + channel * pitch);
    Histogram& histogram = counts[channel].histogram;
    histogram.reserve(answer->count);
    for (const SparseBin& bin : std::span(answer + 1, answer->count))
      histogram.push_back({bin.key, bin.count});
  }
  return counts;
}

}  // namespace

Batch::Overhead Batch::overhead_of(PixelFormat format, uint64_t pixels, bool pooled) {
  if (pooled) return {sizeof(PixelSegment)};
  if (format.sample_bytes() == 1) return {sizeof(PixelSegment), table_bytes(format)};
  return {sizeof(PixelSegment) + format.channels * sizeof(SparseRequest),
          format.channels * sparse_answer_bytes(pixels), table_bytes(format)};
}

size_t Batch::pixels_that_fit(uint64_t in_slot, uint64_t on_device, PixelFormat format, bool pooled) {
  const Overhead least = overhead_of(format, 0, pooled);
  const uint64_t free = std::min(in_slot, on_device - std::min(on_device, least.tables));
  if (free < least.descriptors + least.results) return 0;
  const uint64_t room = free - least.descriptors - least.results;
  // A sparse answer grows with the pixels until it has every bin.
  const uint64_t growth = overhead_of(format, 1, pooled).results - least.results;
  const uint64_t pixels = room / (format.pixel_bytes() + growth);
  return pixels < kWordBins ? pixels : (room - growth * kWordBins) / format.pixel_bytes();
}

size_t Batch::capacity(size_t slot_bytes, uint64_t work_bytes, PixelFormat format, bool pooled) {
  return pixels_that_fit(slot_bytes - kPadding, work_bytes - kPadding, format, pooled) * format.pixel_bytes();
}

bool Batch::holds_jpeg(uint64_t work_bytes, jpeg::Job job, size_t file_bytes) {
  job.file_bytes = static_cast<uint32_t>(file_bytes);
  jpeg::Plan plan;
  plan.place(job);
  return kPadding + kMostJpegOverhead + file_bytes + plan.scratch_bytes <= work_bytes;
}

uint64_t Batch::free_in_slot() const {
  return slot_.size() - kPadding - (outside_ != nullptr ? 0 : payload_bytes_) - overhead_.descriptors -
         overhead_.results;
}

uint64_t Batch::free_on_device() const {
  return work_bytes_ - kPadding - payload_bytes_ - overhead_.descriptors - overhead_.results -
         overhead_.tables - jpeg_plan_.scratch_bytes;
}

bool Batch::fits(uint64_t in_slot, uint64_t outside, const Overhead& more) const {
  const uint64_t mirrored = in_slot + more.descriptors + more.results;
  return mirrored <= free_in_slot() && mirrored + outside + more.tables <= free_on_device();
}

std::span<uint8_t> Batch::pixel_room(PixelFormat format, bool pooled) const {
  const uint64_t offset = next_offset(format.sample_bytes());
  const uint64_t gap = offset - payload_bytes_;
  if (outside_ != nullptr || !fits(gap, 0, {})) return {};
  const size_t pixels = pixels_that_fit(free_in_slot() - gap, free_on_device() - gap, format, pooled);
  return slot_.subspan(offset, pixels * format.pixel_bytes());
}

void Batch::add_pixels(PixelFormat format, size_t bytes, Destination destination) {
  payload_bytes_ = next_offset(format.sample_bytes());
  add_segment(format, bytes, std::move(destination));
}

bool Batch::add_outside_pixels(PixelFormat format, Bytes pixels, Destination destination) {
  const bool follows = outside_ != nullptr && !outside_owner_ && pixels.data() == outside_ + payload_bytes_ &&
                       payload_bytes_ % format.sample_bytes() == 0;
  const Overhead more =
      overhead_of(format, pixels.size() / format.pixel_bytes(), destination.pool.has_value());
  if (!(empty() || follows) || !fits(0, pixels.size(), more)) return false;
  if (empty()) outside_ = pixels.data();
  add_segment(format, pixels.size(), std::move(destination));
  return true;
}

void Batch::add_segment(PixelFormat format, uint64_t bytes, Destination destination) {
  const bool pooled = destination.pool.has_value();
  const bool is_shallow = format.sample_bytes() == 1 && format.channels <= kMaxShallowChannels;
  std::vector<PixelSegment>& list = is_shallow ? shallow_ : deep_;
  PixelSegment segment{.offset = payload_bytes_,
                       .bytes = bytes,
                       .table = destination.pool.value_or(overhead_.results),
                       .channels = format.channels,
                       .sample_bytes = static_cast<uint8_t>(format.sample_bytes()),
                       .is_signed = format.lowest_value() != 0,
                       .pooled = pooled};
  payload_bytes_ += bytes;

  // Many small images for one pool are one segment to the kernel.
  if (pooled && !list.empty() && list.back().pooled && list.back().table == segment.table &&
      list.back().offset + list.back().bytes == segment.offset) {
    list.back().bytes += bytes;
    return;
  }

  const Overhead more = overhead_of(format, bytes / format.pixel_bytes(), pooled);
  if (!pooled) {
    Claim& claim = claims_.emplace_back(Claim{std::move(destination.receipt), format, overhead_.results});
    if (more.tables != 0) {
      segment.table = overhead_.tables;  // seal() moves the tables behind the results
      claim.sparse_pitch = more.results / format.channels;
      for (uint64_t channel = 0; channel < format.channels; ++channel) {
        sparse_requests_.push_back({overhead_.tables + channel * kWordBins * sizeof(uint32_t),
                                    overhead_.results + channel * claim.sparse_pitch});
      }
    }
  }
  list.push_back(segment);
  overhead_ = {overhead_.descriptors + more.descriptors, overhead_.results + more.results,
               overhead_.tables + more.tables};
}

bool Batch::add_jpeg(jpeg::Job job, Bytes file, std::shared_ptr<const void> owner, Destination destination) {
  const PixelFormat format =
      PixelFormat::of(job.channels == 1 ? ColorModel::gray : ColorModel::rgb, SampleType::u8);
  job.file = next_offset(jpeg::kPieceBytes);
  job.file_bytes = static_cast<uint32_t>(file.size());
  job.rejected = overhead_.results;
  job.pooled = destination.pool.has_value();
  job.table = destination.pool.value_or(job.rejected + sizeof(uint64_t));
  jpeg::Plan plan = jpeg_plan_;
  plan.place(job);

  const uint64_t bytes = job.file + file.size() - payload_bytes_;
  const Overhead more{sizeof job, sizeof(uint64_t) + (job.pooled ? 0 : table_bytes(format)),
                      plan.scratch_bytes - jpeg_plan_.scratch_bytes};
  if (!(owner ? empty() && fits(0, bytes, more) : outside_ == nullptr && fits(bytes, 0, more))) return false;

  if (owner) {
    outside_ = file.data();
  } else {
    copy_past_cache(file, &slot_[job.file]);
  }
  outside_owner_ = std::move(owner);
  payload_bytes_ += bytes;
  overhead_.descriptors += more.descriptors;
  overhead_.results += more.results;
  jpeg_plan_ = plan;
  claims_.push_back({.receipt = std::move(destination.receipt),
                     .format = format,
                     .counts = job.pooled ? std::nullopt : std::optional(job.table),
                     .rejected = job.rejected});
  jpegs_.push_back(job);
  return true;
}

template <typename Descriptor>
DescriptorList Batch::write(const std::vector<Descriptor>& descriptors, BatchLayout& layout) {
  const DescriptorList list{layout.results, static_cast<uint32_t>(descriptors.size())};
  const auto bytes = std::as_bytes(std::span(descriptors));
  if (!bytes.empty()) std::memcpy(&slot_[list.offset - layout.slot_offset], bytes.data(), bytes.size());
  layout.results += round_up<uint64_t>(bytes.size(), kAlignment);
  return list;
}

SegmentList Batch::write_segments(std::vector<PixelSegment>& segments, BatchLayout& layout) {
  uint64_t bytes = 0;
  uint32_t most_channels = 0;
  for (PixelSegment& segment : segments) {
    bytes += segment.bytes;
    segment.end = bytes;
    most_channels = std::max(most_channels, segment.channels);
  }
  return {write(segments, layout), bytes, most_channels};
}

BatchLayout Batch::seal() {
  const uint64_t tables = round_up(overhead_.results, kAlignment);
  for (SparseRequest& request : sparse_requests_) request.table += tables;
  for (PixelSegment& segment : deep_) {
    if (!segment.pooled && segment.sample_bytes == 2) segment.table += tables;
  }

  BatchLayout layout{.jpeg_plan = jpeg_plan_, .results = next_offset(kAlignment)};
  if (outside_ != nullptr) {
    layout.outside = {outside_, payload_bytes_};
    layout.slot_offset = layout.results;
  }
  layout.shallow = write_segments(shallow_, layout);
  layout.deep = write_segments(deep_, layout);
  layout.sparse_requests = write(sparse_requests_, layout);
  layout.jpegs = write(jpegs_, layout);
  layout.results_end = layout.results + overhead_.results;
  layout.scratch = layout.results + tables + overhead_.tables;
  return layout;
}

void Batch::deliver(const BatchLayout& layout) const {
  const uint8_t* results = slot_.data() + (layout.results - layout.slot_offset);
  const auto words_at = [results](uint64_t offset) {
    return reinterpret_cast<const uint32_t*>(results + offset);
  };
  for (const Claim& claim : claims_) {
    if (claim.rejected && *words_at(*claim.rejected) != 0) {
      claim.receipt->rejected = true;
    } else if (claim.counts) {
      ImageCounts counts =
          claim.sparse_pitch != 0
              ? read_sparse(results + *claim.counts, claim.sparse_pitch, claim.format.channels)
              : from_dense(claim.format, std::span(words_at(*claim.counts), table_bytes(claim.format) / 4));
      const std::lock_guard lock(claim.receipt->mutex);
      if (claim.receipt->counts.empty()) {
        claim.receipt->counts = std::move(counts);
      } else {
        merge(claim.receipt->counts, counts);
      }
    }
  }
}

}  // namespace histo
