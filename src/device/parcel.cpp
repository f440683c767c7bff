#include "device/parcel.hpp"

#include <algorithm>

#include "core/float_sums.hpp"
#include "device/batch.hpp"

namespace histo {
namespace {

constexpr uint64_t kAlignment = ParcelLayout::kAlignment;
// For aligning each list of descriptors, the tables, the scratch memory and the end.
constexpr uint64_t kPadding = 16 * kAlignment;
constexpr uint64_t kFlagBytes = sizeof(uint64_t);
// Files that inflate a hundredfold would make one parcel most of a batch, and batches would go half empty.
constexpr uint64_t kLeastParcelsInBatch = 8;

uint64_t sum_bytes(const GpuPlan& plan, const GpuTally& tally) {
  if (tally.selection.kind == Selection::Kind::each_class) return sizeof(uint32_t) * Selection::kByteClasses;
  return sizeof(FloatSums) * tally.sum_shares * plan.info.format.channels;
}

TableShape shape_of(const GpuPlan& plan, const GpuTally& tally, const Destination& to) {
  return {plan.info.format, plan.range_slots, tally.selection.tables(), to.row.has_value()};
}

}  // namespace

Parcel::Usage Parcel::Usage::operator+(const Usage& more) const {
  return {payload + more.payload, descriptors + more.descriptors, tables + more.tables,
          scratch + more.scratch, results + more.results,         packed + more.packed};
}

uint64_t Parcel::Usage::on_device() const {
  return kPadding + payload + descriptors + tables + scratch + packed;
}

bool Parcel::Usage::fits(size_t slot_bytes, const Device& device, bool payload_is_outside) const {
  return kPadding + (payload_is_outside ? 0 : payload) + descriptors <= slot_bytes &&
         on_device() <= Batch::work_room(device) && results <= Batch::result_room(device);
}

Parcel::Usage Parcel::usage_of_table(const TableShape& shape, uint64_t pixels, bool pooled) {
  if (pooled && !shape.is_row) return {};
  const uint64_t bytes = round_up<uint64_t>(shape.counters() * sizeof(uint32_t), kAlignment);
  if (shape.is_shallow()) return {.results = bytes};
  const uint64_t most_keys =
      std::min<uint64_t>(pixels + shape.range_slots, uint64_t{shape.keys()} * shape.tables);
  return {.descriptors = sizeof(PackSpec),
          .tables = bytes,
          .results = shape.stretches() * sizeof(PackAnswer),
          .packed = most_keys * shape.format.channels * PackSpec::kMostBytesInBin};
}

Parcel::Usage Parcel::usage_of_pixels(PixelFormat format, uint64_t bytes, bool pooled) {
  return Usage{bytes, sizeof(PixelSegment)} + usage_of_table({format}, bytes / format.pixel_bytes(), pooled);
}

Parcel::Usage Parcel::usage_of_tally(const GpuPlan& plan, const GpuTally& tally, const Destination& to) {
  return Usage{.results = sum_bytes(plan, tally)} +
         usage_of_table(shape_of(plan, tally, to), tally.pixels, to.pool.has_value());
}

Parcel::Usage Parcel::usage_of_part(const GpuPlan& plan, size_t part, const Destination& destination) {
  const GpuPart& needs = plan.parts[part];
  Usage usage{.payload = round_up<uint64_t>(needs.payload_bytes, kPayloadAlignment),
              .descriptors = needs.specs.bytes().size(),
              .scratch = round_up<uint64_t>(needs.scratch_bytes, kScratchAlignment),
              .results = kFlagBytes};
  for (size_t number = 0; number < needs.steps.size(); ++number) {
    const GpuStep& step = needs.steps[number];
    usage.descriptors += step.specs.bytes().size();
    if (step.classes) usage = usage + usage_of_tally(plan, *step.classes, {destination.class_pools[number]});
  }
  return usage + usage_of_tally(plan, needs.tally, destination);
}

size_t Parcel::pixel_bytes_that_fit(size_t slot_bytes, const Device& device, const Usage& used,
                                    PixelFormat format, bool pooled) {
  const size_t step = format.pixel_bytes();
  const auto fit = [&](uint64_t pixels) {
    return (used + usage_of_pixels(format, pixels * step, pooled)).fits(slot_bytes, device, false);
  };
  const Usage least = used + usage_of_pixels(format, 0, pooled);
  if (!least.fits(slot_bytes, device, false)) return 0;
  const auto most = static_cast<unsigned>((slot_bytes - kPadding - least.payload - least.descriptors) / step);
  // Only on a small device is the slot not the limit.
  return step * (fit(most) ? most : partition_point(most, fit) - 1);
}

size_t Parcel::capacity(size_t slot_bytes, const Device& device, PixelFormat format, bool pooled) {
  return pixel_bytes_that_fit(slot_bytes, device, {}, format, pooled);
}

bool Parcel::holds(size_t slot_bytes, const Device& device, const GpuPlan& plan, size_t part,
                   const Destination& destination) {
  return usage_of_part(plan, part, destination).fits(slot_bytes, device, true);
}

std::span<uint8_t> Parcel::pixel_room(PixelFormat format, bool pooled) const {
  if (outside_ != nullptr) return {};
  Usage used = used_;
  used.payload = round_up<uint64_t>(used.payload, format.sample_bytes());
  return slot_.subspan(used.payload, pixel_bytes_that_fit(slot_.size(), device_, used, format, pooled));
}

void Parcel::add_pixels(PixelFormat format, size_t bytes, Destination destination) {
  used_.payload = round_up<uint64_t>(used_.payload, format.sample_bytes());
  add_segment(format, bytes, std::move(destination));
}

bool Parcel::add_outside_pixels(PixelFormat format, Bytes pixels, Destination destination) {
  const bool follows = outside_ != nullptr && oversized_payload_.empty() &&
                       pixels.data() == outside_ + used_.payload &&
                       used_.payload % format.sample_bytes() == 0;
  const Usage more = usage_of_pixels(format, pixels.size(), destination.pool.has_value());
  if (!(empty() || follows) || !(used_ + more).fits(slot_.size(), device_, true)) return false;
  if (empty()) outside_ = pixels.data();
  add_segment(format, pixels.size(), std::move(destination));
  return true;
}

// Gives the target a table of the claim's own: at `results` if it is shallow, else in the tables.
Target Parcel::place_table(Claim& claim, Target target, uint64_t results, const Destination& to) {
  const TableShape& shape = claim.shape;
  claim.counts = results;
  target.table = shape.is_shallow() ? results : used_.tables;
  target.home = shape.is_shallow() ? Target::Home::results : Target::Home::tables;
  if (shape.is_shallow()) return target;
  const PackSpec spec{.head = {.target = target},
                      .answers = results,
                      .keys = shape.keys(),
                      .is_float = shape.format.is_wide(),
                      .is_pooled = shape.is_row,
                      .pool = to.pool.value_or(0),
                      .left_out = shape.is_row ? *to.row : KeysLeftOut{}};
  specs_of(kind_of_spec<PackSpec>()).add(spec, TeamCounts{shape.stretches()});
  return target;
}

void Parcel::add_segment(PixelFormat format, uint64_t bytes, Destination destination) {
  const bool pooled = destination.pool.has_value();
  std::vector<PixelSegment>& list = TableShape{format}.is_shallow() ? shallow_ : deep_;
  PixelSegment segment{.offset = used_.payload,
                       .bytes = bytes,
                       .table = destination.pool.value_or(0),
                       .channels = format.channels,
                       .sample_bytes = static_cast<uint8_t>(format.sample_bytes()),
                       .is_signed = format.lowest_value() != 0,
                       .pooled = pooled};

  // Many small images for one pool are one segment to the kernel.
  if (pooled && !list.empty() && list.back().pooled && list.back().table == segment.table &&
      list.back().offset + list.back().bytes == segment.offset) {
    list.back().bytes += bytes;
    used_.payload += bytes;
    return;
  }
  if (!pooled) {
    Claim& claim = claims_.emplace_back(Claim{std::move(destination.receipt), {format}});
    segment.table = place_table(claim, {}, used_.results, {}).table;
  }
  list.push_back(segment);
  used_ = used_ + usage_of_pixels(format, bytes, pooled);
}

std::span<uint8_t> Parcel::part_room(size_t bytes) const {
  const auto start = round_up<uint64_t>(used_.payload, kPayloadAlignment);
  const bool fits = outside_ == nullptr && start + bytes + used_.descriptors + kPadding <= slot_.size();
  return fits ? slot_.subspan(start, bytes) : std::span<uint8_t>();
}

bool Parcel::add_part(const GpuPlan& plan, size_t part, const Destination& destination) {
  Usage before = used_;
  before.payload = round_up<uint64_t>(before.payload, kPayloadAlignment);
  const Usage after = before + usage_of_part(plan, part, destination);
  const bool fits_slot = after.fits(slot_.size(), device_, false);
  if (empty() ? !after.fits(slot_.size(), device_, true)
              : outside_ != nullptr || !fits_slot ||
                    after.on_device() > Batch::work_room(device_) / kLeastParcelsInBatch) {
    return false;
  }
  if (fits_slot) {
    plan.gather(part, &slot_[before.payload]);
  } else {
    std::vector<uint8_t> payload(after.payload);
    plan.gather(part, payload.data());
    oversized_payload_ = std::move(payload);
    outside_ = oversized_payload_.data();
  }

  const GpuPart& needs = plan.parts[part];
  used_.results += kFlagBytes;
  const Target own = add_claim(plan, needs.tally, destination, before.results);
  add_specs(needs.specs, {.payload = before.payload, .scratch = before.scratch, .target = own});
  for (size_t number = 0; number < needs.steps.size(); ++number) {
    const GpuStep& step = needs.steps[number];
    const Target target =
        step.classes ? add_claim(plan, *step.classes, {destination.class_pools[number], destination.receipt},
                                 own.rejected)
                     : own;
    add_specs(step.specs, {.payload = before.payload + step.payload,
                           .scratch = before.scratch + step.scratch,
                           .target = target});
  }
  used_ = after;
  return true;
}

// Its sums and its table come behind what is used.
Target Parcel::add_claim(const GpuPlan& plan, const GpuTally& tally, const Destination& to,
                         uint64_t rejected) {
  Claim& claim = claims_.emplace_back(Claim{.receipt = to.receipt,
                                            .shape = shape_of(plan, tally, to),
                                            .rejected = rejected,
                                            .sums = used_.results,
                                            .tally = tally});
  Target target{rejected, to.pool.value_or(0), claim.sums, Target::Home::pools};
  if (!to.pool || to.row) target = place_table(claim, target, claim.sums + sum_bytes(plan, tally), to);
  used_ = used_ + usage_of_tally(plan, tally, to);
  return target;
}

SpecList& Parcel::specs_of(SpecKind kind) {
  const auto list =
      std::ranges::find(specs_, kind, [](const SpecList& known) { return known.workload().kind; });
  return list != specs_.end() ? *list : specs_.emplace_back();
}

void Parcel::add_specs(const SpecList& specs, const SpecHead& place) {
  specs_of(specs.workload().kind).add(specs, place);
}

DescriptorList Parcel::write(Bytes descriptors, size_t count, ParcelLayout& layout) {
  const DescriptorList list{layout.tables, static_cast<uint32_t>(count)};
  std::ranges::copy(descriptors, slot_.data() + (list.offset - layout.slot_offset));
  layout.tables += round_up<uint64_t>(descriptors.size(), kAlignment);
  return list;
}

SegmentList Parcel::write_segments(std::vector<PixelSegment>& segments, ParcelLayout& layout) {
  uint64_t bytes = 0;
  uint32_t most_channels = 0;
  for (PixelSegment& segment : segments) {
    bytes += segment.bytes;
    segment.end = bytes;
    most_channels = std::max(most_channels, segment.channels);
  }
  const Bytes descriptors(reinterpret_cast<const uint8_t*>(segments.data()),
                          std::span(segments).size_bytes());
  return {write(descriptors, segments.size(), layout), bytes, most_channels};
}

Parcel::Sealed Parcel::seal() && {
  ParcelLayout layout{.tables = round_up(used_.payload, kAlignment),
                      .result_bytes = used_.results,
                      .most_packed_bytes = used_.packed};
  if (outside_ != nullptr) {
    layout.outside = {outside_, used_.payload};
    layout.slot_offset = layout.tables;
  }
  layout.shallow = write_segments(shallow_, layout);
  layout.deep = write_segments(deep_, layout);
  for (const SpecList& list : specs_) {
    layout.specs.push_back({write(list.bytes(), list.count(), layout), list.workload()});
  }
  layout.scratch = layout.tables + used_.tables;
  layout.end = round_up(layout.scratch + used_.scratch, kAlignment);
  return {std::move(layout), std::move(claims_), std::move(oversized_payload_)};
}

}  // namespace histo
