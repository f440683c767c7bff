#include "codec/jpeg/gpu/plan.hpp"

#include "codec/jpeg/gpu/job.hpp"
#include "codec/jpeg/gpu/parser.hpp"
#include "device/copy_past_cache.hpp"

namespace histo::jpeg {
namespace {

GpuPart part_for(const Frame& frame, uint32_t file_bytes, uint32_t channels) {
  Job job{.file_bytes = file_bytes, .channels = channels, .frame = frame};
  // The end of the file and the end of the stream each lie inside a share, so that a thread meets them.
  const uint32_t tiles = (file_bytes - job.first_tile_byte()) / kTileBytes + 1;
  const uint32_t slices = (file_bytes - frame.scan_offset) / kSliceBytes + 1;
  const uint32_t chunks = divide_up(slices, kSlicesInChunk);

  GpuPart part{.pixels = uint64_t{frame.width} * frame.height, .payload_bytes = file_bytes};
  uint64_t& used = part.scratch_bytes;
  job.lookups.allot(frame.code_count, used);
  job.tile_sums.allot(tiles, used);
  job.stream.allot(uint64_t{slices} * kSliceBytes / sizeof(uint32_t) + 1,
                   used);  // a reader looks one word ahead
  job.interval_ends.allot(frame.intervals(), used);
  job.slice_entries.allot(slices, used);
  job.slice_sums.allot(slices, used);
  job.chunk_exits.allot(2 * chunks, used);
  job.synchronised_sums.allot(chunks, used);
  job.chunk_sums = job.synchronised_sums;
  if (frame.blocks_look_alike()) job.chunk_sums.allot(chunks, used);
  job.block_starts.allot(frame.blocks(), used);

  TeamCounts teams{};
  teams[kImages] = 1;
  teams[kTiles] = tiles;
  teams[kChunks] = chunks;
  teams[kAlikeChunks] = frame.blocks_look_alike() ? chunks : 0;
  teams[kPixelRuns] = divide_up(divide_up(frame.width, kBlockSide) * frame.height, kRunsInTeam);
  for (uint32_t c = 0; c < frame.component_count; ++c) {
    job.planes[c].allot(uint64_t{frame.blocks_of(c)} * kBlockSize, used);
    teams[kBlockGroups] += divide_up(frame.blocks_of(c), kTeamSize);
  }
  part.jobs.add(job, teams, frame.code_count);
  return part;
}

class Plan : public GpuPlan {
 public:
  Plan(Bytes file, const Frame& frame, ColorMode color) : file_(file) {
    info = {counted_format(frame, color), frame.width, frame.height};
    parts.push_back(part_for(frame, static_cast<uint32_t>(file.size()), info.format.channels));
  }

  void gather(size_t /*part*/, uint8_t* payload) const override { copy_past_cache(file_, payload); }

 private:
  Bytes file_;
};

std::unique_ptr<GpuPlan> make_plan(const ByteSource& source, const DecodeSettings& settings,
                                   const CountOptions& options) {
  const std::optional<Bytes> file = source.in_memory();
  if (!file || options.color == ColorMode::index) return nullptr;
  const std::optional<Frame> frame = parse_frame(*file);
  if (!frame) return nullptr;
  auto plan = std::make_unique<Plan>(*file, *frame, options.color);
  if (!is_well_within(settings.limits, plan->info, frame->component_count, file->size())) return nullptr;
  return plan;
}

}  // namespace

const GpuDecoder kGpuDecoder{make_plan, uint64_t{128} << 20};

}  // namespace histo::jpeg
