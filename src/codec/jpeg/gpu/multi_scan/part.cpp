#include <algorithm>
#include <cstring>
#include <utility>

#include "codec/jpeg/gpu/multi_scan/spec.hpp"
#include "codec/jpeg/gpu/parts.hpp"

namespace histo::jpeg {
namespace {

using Use = HuffmanCode::Use;

constexpr uint32_t kFirstRestart = 0xD0;
// Encoders write about ten, and the CPU's decoder has a limit too.
constexpr uint32_t kMaxScans = 256;
// One thread parses a scan while its batch waits. A step is a byte or a block, which take about as long.
constexpr uint64_t kMostSerialSteps = 1 << 20;
// A longer file would nearly always have more steps than that, so it is not worth reading through.
constexpr uint64_t kMostFileBytes = 6 * kMostSerialSteps;

// Each step returns whether the file is still one to take.
class ScanCollector {
 public:
  ScanCollector(HeaderReader& headers, std::vector<uint8_t>& payload) : headers_(headers), payload_(payload) {
    for (auto& shifts : shifts_) shifts.fill(kUnseen);
  }

  bool read_scans() {
    auto found = HeaderReader::Found::scan;
    for (uint32_t scans = 0; found == HeaderReader::Found::scan; ++scans) {
      size_t at = headers_.scan().offset;
      if (scans == kMaxScans || !advance_script(headers_.scan()) || !add_scan(headers_.scan(), at))
        return false;
      found = headers_.read_to_next_scan(at);
    }
    // The library smooths the blocks of an unfinished script.
    const auto is_finished = [](const auto& shifts) { return std::ranges::count(shifts, 0) == kBlockSize; };
    return found == HeaderReader::Found::end_of_image &&
           std::all_of(shifts_.begin(), shifts_.begin() + headers_.frame().component_count, is_finished);
  }

  void add_to(RowsPlan& plan) {
    spec_.frame = headers_.frame();
    spec_.is_progressive = headers_.is_progressive();
    TeamCounts teams{};
    teams[kScanGroups] = 1 + (spec_.is_progressive ? spec_.frame.component_count : 0);
    GpuPart& part = begin_part(spec_.frame, kTeamSize, teams, plan);

    payload_.resize(round_up<size_t>(payload_.size() + kSlackBytes, kPayloadAlignment));
    spec_.bounds = append(bounds_);
    spec_.first_scans = append(first_scans_);
    spec_.dc_refinements = append(dc_refinements_);
    for (uint32_t c = 0; c < spec_.frame.component_count; ++c) {
      ComponentScans& scans = spec_.components[c];
      const uint64_t blocks = spec_.frame.components[c].blocks();
      scans.ac_scans = append(ac_scans_[c]);
      scans.dc_values.allot(blocks, part.scratch_bytes);
      scans.lookups.allot(scans.ac_scans.count, part.scratch_bytes);
      scans.band_starts.allot(scans.ac_scans.count * blocks, part.scratch_bytes);
    }
    part.payload_bytes = payload_.size();
    plan.add<Rows>(spec_, teams, Rows::shares(spec_.frame), uint64_t{spec_.frame.width} * spec_.frame.height);
  }

 private:
  static constexpr uint8_t kUnseen = 0xFF;

  // Each coefficient has one first scan, and then one for each bit that it left out. DC comes before AC.
  bool advance_script(const ScanHeader& scan) {
    const uint32_t expected = scan.earlier_shift != 0 ? scan.earlier_shift : kUnseen;
    for (const ScanHeader::Member& member : scan.members()) {
      auto& shifts = shifts_[member.component];
      for (uint32_t k = scan.first; k <= scan.last; ++k) {
        if (std::exchange(shifts[k], scan.shift) != expected) return false;
      }
      if (shifts[0] == kUnseen) return false;
    }
    return true;
  }

  // Leaves `at` at the marker behind it.
  bool add_scan(const ScanHeader& scan, size_t& at) {
    DcScan grid = grid_of(scan);
    const uint32_t mcus = grid.mcus_across * grid.mcus_down;
    grid.intervals = {scan.restart_interval != 0 ? scan.restart_interval : mcus,
                      static_cast<uint32_t>(bounds_.size())};
    const size_t bytes_before = payload_.size();
    if (!copy_data(at, divide_up(mcus, grid.intervals.mcus))) return false;
    const uint64_t steps = payload_.size() - bytes_before + uint64_t{mcus} * grid.blocks_in_mcu;

    if (scan.first != 0) {
      return add_ac_scan(scan, scan.members()[0], grid.intervals) &&
             charge(scan.members()[0].component, steps);
    }
    if (scan.earlier_shift != 0) return add_dc_refinement(grid, mcus);
    first_scans_.push_back(grid);
    return steps <= kMostSerialSteps && std::ranges::all_of(scan.members(), [&](const auto& member) {
             ComponentScans& component = spec_.components[member.component];
             component.dc_shift = scan.shift;
             return build_code(member.dc_table, Use::dc, component.dc_code) &&
                    (scan.last == 0 || add_ac_scan(scan, member, grid.intervals));
           });
  }

  // A scan of one component has a block an MCU, and no padding.
  DcScan grid_of(const ScanHeader& scan) const {
    const Frame& frame = headers_.frame();
    const bool is_alone = scan.member_count == 1;
    DcScan grid{.shift = scan.shift};
    for (const ScanHeader::Member& member : scan.members()) {
      const Component& component = frame.components[member.component];
      const DcScan::Member blocks{is_alone ? 1 : component.mcu_columns, is_alone ? 1 : component.mcu_rows,
                                  grid.blocks_in_mcu};
      grid.members[member.component] = blocks;
      grid.blocks_in_mcu += blocks.columns * blocks.rows;
      grid.mcus_across = is_alone ? component.blocks_across : frame.mcus_across;
      grid.mcus_down = is_alone ? component.blocks_down : frame.mcus_down;
    }
    return grid;
  }

  // Finding the next scan takes a search for every 0xFF anyway, so the stuffing is removed on the way.
  bool copy_data(size_t& at, uint32_t intervals) {
    const Bytes file = headers_.file();
    const uint8_t* const end = file.data() + file.size();
    const uint8_t* next = file.data() + at;
    bounds_.push_back(static_cast<uint32_t>(8 * payload_.size()));
    for (uint32_t interval = 0; next != end;) {
      const auto* mark = static_cast<const uint8_t*>(std::memchr(next, 0xFF, end - next - 1));
      if (mark == nullptr) break;
      const bool is_stuffed = mark[1] == 0;
      payload_.insert(payload_.end(), next, is_stuffed ? mark + 1 : mark);
      next = mark + 2;
      if (is_stuffed) continue;
      bounds_.push_back(static_cast<uint32_t>(8 * payload_.size()));
      at = mark - file.data();
      if (interval + 1 == intervals) return true;
      if (mark[1] != kFirstRestart + interval++ % 8) break;
    }
    return false;
  }

  bool add_ac_scan(const ScanHeader& scan, const ScanHeader::Member& member, Intervals intervals) {
    AcScan& added = ac_scans_[member.component].emplace_back(AcScan{
        .intervals = intervals, .shift = scan.shift, .first = std::max(scan.first, 1U), .last = scan.last});
    const Use progressive_use = scan.earlier_shift != 0 ? Use::refining_ac : Use::first_ac;
    return build_code(member.ac_table, scan.first == 0 ? Use::sequential_ac : progressive_use, added.code);
  }

  // It is one bit a block, so its length is all there is to check.
  bool add_dc_refinement(const DcScan& scan, uint32_t mcus) {
    dc_refinements_.push_back(scan);
    for (size_t bound = scan.intervals.first_bound; mcus != 0; ++bound) {
      const uint32_t in_interval = std::min(mcus, scan.intervals.mcus);
      if (bounds_[bound + 1] - bounds_[bound] != round_up(in_interval * scan.blocks_in_mcu, 8U)) return false;
      mcus -= in_interval;
    }
    return true;
  }

  // For the component's newest scan. Scans that are parsed at once take as long as the longest of them.
  bool charge(uint32_t c, uint64_t steps) {
    if ((ac_scans_[c].size() - 1) % kScansInTeam == 0) earlier_steps_[c] = steps_[c];
    steps_[c] = std::max(steps_[c], earlier_steps_[c] + steps);
    return steps_[c] <= kMostSerialSteps;
  }

  template <typename T>
  PayloadList<T> append(const std::vector<T>& items) {
    const PayloadList<T> list{static_cast<uint32_t>(payload_.size()), static_cast<uint32_t>(items.size())};
    const auto* bytes = reinterpret_cast<const uint8_t*>(items.data());
    payload_.insert(payload_.end(), bytes, bytes + items.size() * sizeof(T));
    return list;
  }

  HeaderReader& headers_;
  std::vector<uint8_t>& payload_;
  MultiScanSpec spec_{};
  std::array<std::array<uint8_t, kBlockSize>, kMaxComponents> shifts_{};  // of each coefficient's last scan
  std::vector<uint32_t> bounds_;
  std::vector<DcScan> first_scans_;
  std::vector<DcScan> dc_refinements_;
  std::array<std::vector<AcScan>, kMaxComponents> ac_scans_;
  std::array<uint64_t, kMaxComponents> steps_{};
  std::array<uint64_t, kMaxComponents> earlier_steps_{};
};

}  // namespace

bool add_multi_scan(HeaderReader& headers, std::vector<uint8_t>& payload, RowsPlan& plan) {
  constexpr size_t kRoomForLists = 8 << 10;
  const size_t file_bytes = headers.file().size();
  // A block takes a bit at least, so a short file cannot claim much memory.
  const Component& luma = headers.frame().components[0];
  if (file_bytes > kMostFileBytes || luma.blocks() / 8 > file_bytes) return false;
  payload.reserve(file_bytes + kRoomForLists);
  ScanCollector collector(headers, payload);
  if (!collector.read_scans()) return false;
  collector.add_to(plan);
  return true;
}

}  // namespace histo::jpeg
