#include "codec/jpeg/gpu/job.hpp"

#include <algorithm>

namespace histo::jpeg {

void Plan::place(Job& job) {
  const Frame& frame = job.frame;
  // The end of the file and the end of the stream each lie inside a share, so that a thread meets them.
  const uint32_t tiles = (job.file_bytes - job.first_tile_byte()) / kTileBytes + 1;
  const uint32_t slices = (job.file_bytes - frame.scan_offset) / kSliceBytes + 1;
  const uint32_t chunks = divide_up(slices, kSlicesInChunk);

  const auto allot = [this]<typename T>(ScratchArray<T>& array, uint64_t count) {
    array.offset = scratch_bytes;
    scratch_bytes += round_up<uint64_t>(count * sizeof(T), kSliceBytes);
  };
  allot(job.lookups, frame.code_count);
  allot(job.tile_sums, tiles);
  allot(job.stream, uint64_t{slices} * kSliceBytes / sizeof(uint32_t) + 1);  // a reader looks one word ahead
  allot(job.interval_ends, frame.intervals());
  allot(job.slice_entries, slices);
  allot(job.slice_sums, slices);
  allot(job.chunk_exits, 2 * chunks);
  allot(job.synchronised_sums, chunks);
  job.chunk_sums = job.synchronised_sums;
  if (frame.blocks_look_alike()) allot(job.chunk_sums, chunks);
  allot(job.block_starts, frame.blocks());
  uint32_t block_groups = 0;
  for (uint32_t c = 0; c < frame.component_count; ++c) {
    allot(job.planes[c], uint64_t{frame.blocks_of(c)} * kBlockSize);
    block_groups += divide_up(frame.blocks_of(c), kTeamSize);
  }

  std::ranges::copy(teams, job.first_team);
  teams[kImages] += 1;
  teams[kTiles] += tiles;
  teams[kChunks] += chunks;
  teams[kBlockGroups] += block_groups;
  teams[kPixelRuns] += divide_up(divide_up(frame.width, kBlockSide) * frame.height, kRunsInTeam);
  most_codes = std::max(most_codes, frame.code_count);
  has_alike_blocks |= frame.blocks_look_alike();
}

}  // namespace histo::jpeg
