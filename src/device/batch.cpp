#include "device/batch.hpp"

#include <algorithm>

namespace histo {
namespace {

constexpr uint64_t kPackedSizeBytes = sizeof(uint64_t);
// More than one parcel's ParcelSpecs take, whatever its formats.
constexpr uint64_t kMostSpecRangeBytes = 16 * sizeof(ParcelSpecs);

}  // namespace

Batch::Batch(const Device& device) : device_(device), layout_{.packed = device.result_bytes()} {}

uint64_t Batch::work_room(const Device& device) { return device.work_bytes() - device.result_bytes(); }

uint64_t Batch::result_room(const Device& device) {
  return device.result_bytes() - kPackedSizeBytes - kMostSpecRangeBytes;
}

bool Batch::has_room_for(const ParcelLayout& parcel) const {
  const uint64_t packed = most_packed_bytes_ + parcel.most_packed_bytes;
  const uint64_t results = std::max(layout_.result_bytes, kPackedSizeBytes) + parcel.result_bytes;
  return layout_.packed + parcel.end + packed <= device_.work_bytes() &&
         results + (spec_ranges_ + parcel.specs.size()) * sizeof(ParcelSpecs) <= device_.result_bytes();
}

const ParcelLayout& Batch::add(ParcelLayout parcel) {
  parcel.start = layout_.packed;
  layout_.packed += parcel.end;
  if (parcel.result_bytes != 0) {
    parcel.results = std::max(layout_.result_bytes, kPackedSizeBytes);
    layout_.result_bytes = parcel.results + parcel.result_bytes;
  }
  most_packed_bytes_ += parcel.most_packed_bytes;
  spec_ranges_ += parcel.specs.size();

  for (const SpecRange& specs : parcel.specs) {
    auto launch = std::ranges::find(layout_.decoders, specs.workload.kind,
                                    [](const DecoderLaunch& known) { return known.workload.kind; });
    if (launch == layout_.decoders.end()) {
      launch =
          layout_.decoders.emplace(std::ranges::find_if(layout_.decoders, [&](const DecoderLaunch& known) {
            return known.workload.turn > specs.workload.turn;
          }));
    }
    ParcelSpecs placed{.count = specs.count,
                       .specs = parcel.start + specs.offset,
                       .payload = parcel.start,
                       .scratch = parcel.start + parcel.scratch,
                       .results = parcel.results,
                       .tables = parcel.start + parcel.tables};
    std::ranges::copy(launch->workload.add(specs.workload), placed.first_team);
    launch->parcels.push_back(placed);
  }
  return layout_.parcels.emplace_back(std::move(parcel));
}

}  // namespace histo
