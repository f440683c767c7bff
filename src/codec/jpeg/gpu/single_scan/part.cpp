#include <algorithm>

#include "codec/jpeg/gpu/parts.hpp"
#include "codec/jpeg/gpu/single_scan/spec.hpp"

namespace histo::jpeg {
namespace {

// Components with equal tables share their codes.
bool assign_codes(const ScanHeader& scan, Spec& spec) {
  std::array<const ScanHeader::Member*, kMaxComponents> first_users{};
  for (const ScanHeader::Member& member : scan.members()) {
    const auto has_same_tables = [&](const ScanHeader::Member* other) {
      return std::ranges::equal(member.dc_table, other->dc_table) &&
             std::ranges::equal(member.ac_table, other->ac_table);
    };
    uint32_t code = 0;
    while (code < spec.code_count && !has_same_tables(first_users[code])) ++code;
    if (code == spec.code_count) {
      first_users[spec.code_count++] = &member;
      if (!build_code(member.dc_table, HuffmanCode::Use::dc, spec.codes[code].dc) ||
          !build_code(member.ac_table, HuffmanCode::Use::sequential_ac, spec.codes[code].ac)) {
        return false;
      }
    }
    const Component& component = spec.frame.components[member.component];
    for (uint32_t i = 0; i < component.mcu_columns * component.mcu_rows; ++i) {
      spec.code_of.set(component.first_in_mcu + i, code);
    }
  }
  return true;
}

}  // namespace

bool add_single_scan(const HeaderReader& headers, uint64_t file_bytes, RowsPlan& plan) {
  const Frame& frame = headers.frame();
  const ScanHeader& scan = headers.scan();
  const uint32_t mcus = frame.mcus_across * frame.mcus_down;
  Spec spec{.file_bytes = static_cast<uint32_t>(file_bytes),
            .scan_offset = static_cast<uint32_t>(scan.offset),
            .mcus_in_interval = scan.restart_interval != 0 ? scan.restart_interval : mcus,
            .frame = frame};
  spec.intervals = divide_up(mcus, spec.mcus_in_interval);
  // Blocks that only fill an MCU are decoded too, since each must prove to end where the next starts.
  for (Component& component : spec.frame.components) {
    component.blocks_across = frame.mcus_across * component.mcu_columns;
    component.blocks_down = frame.mcus_down * component.mcu_rows;
  }
  // A block takes two bits at least, so a short file cannot claim much memory.
  if (frame.blocks() / 4 > spec.file_bytes - spec.scan_offset || !assign_codes(scan, spec)) return false;

  // The end of the file and the end of the stream each lie inside a share, so that a thread meets them.
  const uint32_t tiles = (spec.file_bytes - spec.first_tile_byte()) / kTileBytes + 1;
  const uint32_t slices = (spec.file_bytes - spec.scan_offset) / kSliceBytes + 1;
  const uint32_t chunks = divide_up(slices, kTeamSize);
  TeamCounts teams{};
  teams[kImages] = 1;
  teams[kTiles] = tiles;
  teams[kChunks] = chunks;

  GpuPart& part = begin_part(spec.frame, kBlocksInGroup, teams, plan);
  part.payload_bytes = spec.file_bytes;
  uint64_t& used = part.scratch_bytes;
  spec.lookups.allot(spec.code_count, used);
  spec.tile_sums.allot(tiles, used);
  spec.stream.allot((uint64_t{slices} * kSliceBytes + kMostBlockBytes) / sizeof(uint32_t) + 1, used);
  spec.interval_ends.allot(spec.intervals, used);
  spec.most_slices = slices;
  spec.marks.allot(uint64_t{slices} * kSliceBytes / sizeof(Bytes16), used);
  spec.slice_entries.allot(slices, used);
  spec.chunk_exits.allot(2 * chunks, used);
  spec.slice_blocks.allot(slices, used);
  spec.chunk_blocks.allot(chunks, used);
  spec.block_starts.allot(frame.blocks() + 1, used);
  spec.block_heads.allot(frame.blocks(), used);
  plan.add<Rows>(spec, teams, Rows::shares(frame), uint64_t{frame.width} * frame.height, spec.code_count);
  return true;
}

}  // namespace histo::jpeg
