#include "codec/jpeg/gpu/single_scan/part.hpp"

#include <algorithm>

#include "codec/jpeg/gpu/planes.hpp"
#include "codec/jpeg/gpu/single_scan/job.hpp"

namespace histo::jpeg {
namespace {

// Components with equal tables share their codes.
bool assign_codes(const ScanHeader& scan, Job& job) {
  std::array<const ScanHeader::Member*, kMaxComponents> first_users{};
  for (const ScanHeader::Member& member : scan.members()) {
    const auto has_same_tables = [&](const ScanHeader::Member* other) {
      return std::ranges::equal(member.dc_table, other->dc_table) &&
             std::ranges::equal(member.ac_table, other->ac_table);
    };
    uint32_t code = 0;
    while (code < job.code_count && !has_same_tables(first_users[code])) ++code;
    if (code == job.code_count) {
      first_users[job.code_count++] = &member;
      if (!build_code(member.dc_table, HuffmanCode::Use::dc, job.codes[code].dc) ||
          !build_code(member.ac_table, HuffmanCode::Use::sequential_ac, job.codes[code].ac)) {
        return false;
      }
    }
    const Component& component = job.frame.components[member.component];
    for (uint32_t i = 0; i < component.mcu_columns * component.mcu_rows; ++i) {
      job.component_of.set(component.first_in_mcu + i, member.component);
      job.code_of.set(component.first_in_mcu + i, code);
    }
  }
  return true;
}

}  // namespace

std::optional<GpuPart> single_scan_part(const HeaderReader& headers, uint32_t channels) {
  const Frame& frame = headers.frame();
  const ScanHeader& scan = headers.scan();
  Job job{.file_bytes = static_cast<uint32_t>(headers.file().size()),
          .scan_offset = static_cast<uint32_t>(scan.offset),
          .blocks_in_interval =
              scan.restart_interval != 0 ? scan.restart_interval * frame.blocks_in_mcu : frame.blocks(),
          .frame = frame};
  job.intervals = divide_up(frame.blocks(), job.blocks_in_interval);
  // A block takes two bits at least, so a short file cannot claim much memory.
  if (frame.blocks() / 4 > job.file_bytes - job.scan_offset || !assign_codes(scan, job)) return std::nullopt;

  // The end of the file and the end of the stream each lie inside a share, so that a thread meets them.
  const uint32_t tiles = (job.file_bytes - job.first_tile_byte()) / kTileBytes + 1;
  const uint32_t slices = (job.file_bytes - job.scan_offset) / kSliceBytes + 1;
  const uint32_t chunks = divide_up(slices, kSlicesInChunk);
  TeamCounts teams{};
  teams[kImages] = 1;
  teams[kTiles] = tiles;
  teams[kChunks] = chunks;
  teams[kAlikeChunks] = job.blocks_look_alike() ? chunks : 0;

  GpuPart part = part_with_planes(job.frame, channels, teams);
  part.payload_bytes = job.file_bytes;
  uint64_t& used = part.scratch_bytes;
  job.lookups.allot(job.code_count, used);
  job.tile_sums.allot(tiles, used);
  // A reader looks one word ahead.
  job.stream.allot(uint64_t{slices} * kSliceBytes / sizeof(uint32_t) + 1, used);
  job.interval_ends.allot(job.intervals, used);
  job.slice_entries.allot(slices, used);
  job.slice_sums.allot(slices, used);
  job.chunk_exits.allot(2 * chunks, used);
  job.synchronised_sums.allot(chunks, used);
  job.chunk_sums = job.synchronised_sums;
  if (job.blocks_look_alike()) job.chunk_sums.allot(chunks, used);
  job.block_starts.allot(frame.blocks(), used);
  part.jobs.add(job, teams, job.code_count);
  return part;
}

}  // namespace histo::jpeg
