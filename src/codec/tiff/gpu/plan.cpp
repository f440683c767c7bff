#include <algorithm>
#include <cstring>
#include <utility>

#include "codec/deflate/gpu/inflate.hpp"
#include "codec/gather.hpp"
#include "codec/gpu_decoder.hpp"
#include "codec/rows/gpu_plan.hpp"
#include "codec/tiff/gpu/rows.hpp"
#include "codec/tiff/layout.hpp"
#include "codec/tiff/tiff.hpp"

namespace histo::tiff {
namespace {

// A page that must stay whole may be this much larger. Its offsets are 32-bit numbers.
constexpr uint64_t kMostPartsInPage = 40;

bool is_deflate(const TiffPage& page) { return page.route == TiffPage::Route::inflate; }
bool is_lzw(const TiffPage& page) {
  return page.route == TiffPage::Route::library && page.compression == COMPRESSION_LZW && !page.reversed_bits;
}

// What all specs of a page share. Nothing for a page that the stages cannot read.
std::optional<Spec> spec_for(const TiffPage& page) {
  const StoredPixels& stored = page.samples.stored;
  const bool is_float = stored.format.type == SampleType::f32;
  const bool is_compressed = is_deflate(page) || is_lzw(page);
  const uint32_t predictor = is_compressed ? page.predictor : PREDICTOR_NONE;
  if ((!is_compressed && page.route != TiffPage::Route::raw) || stored.bits % 8 != 0 ||
      predictor - PREDICTOR_NONE > (is_float ? 2U : 1U) ||
      page.row_bytes > deflate::kMostBytes / page.block_height / page.planes) {
    return std::nullopt;
  }
  const auto sample_bytes = stored.bits / 8;
  return Spec{.planes = page.planes,
              .block_width = page.chunk_width,
              .block_height = page.block_height,
              .samples_in_pixel = static_cast<uint32_t>(page.row_bytes / page.chunk_width / sample_bytes),
              .sample_bytes = sample_bytes,
              .is_compressed = is_compressed,
              .swaps_bytes = page.foreign_byte_order,
              .predictor = static_cast<Predictor>(predictor - PREDICTOR_NONE),
              .decoded_pitch = round_up(static_cast<uint32_t>(page.plane_bytes()), kScratchAlignment)};
}

class Plan : public RowsPlan {
 public:
  Plan(const ByteSource& source, const TiffLayout& layout, const CountOptions& options, const Limits& limits)
      : RowsPlan(layout.info, options, limits), source_(source) {
    warnings = layout.warnings;
    ignores_marks = layout.has_mask();
  }

  // False if it is left to the CPU.
  bool add_page(const TiffPage& page) {
    const std::optional<Spec> spec = spec_for(page);
    if (!spec || !begin_page(page.samples.stored, {page.width, page.height})) return false;
    std::vector<TiffPage::Block> run;  // that the next spec takes
    uint32_t image = 0;
    for (uint64_t index = 0; index < page.blocks(); ++index) {
      const TiffPage::Block block = page.block(index);
      if (block.rows == 0) continue;
      const uint64_t stored = stored_bytes(page, block);
      if (stored > deflate::kMostBytes) return false;
      if (needs_whole_pages()) {
        if (std::exchange(image, block.image) != block.image &&
            !add_whole(page, *spec, std::exchange(run, {})))
          return false;
      } else if (const Load load{stored, decoded_bytes(*spec)}; has_room_for(load)) {
        load_ += load;
      } else {
        add_spec(page, *spec, std::exchange(run, {}));
        begin_part(load);
      }
      run.push_back(block);
    }
    if (needs_whole_pages()) return add_whole(page, *spec, run);
    add_spec(page, *spec, run);
    return true;
  }

 private:
  // The bytes of some blocks.
  struct Load {
    uint64_t stored = 0;
    uint64_t decoded = 0;

    void operator+=(const Load& more) { *this = {stored + more.stored, decoded + more.decoded}; }
  };

  void gather_file(size_t part, uint8_t* payload) const override {
    std::vector<Stretch> blocks;
    for (const SpecPayload& spec : payloads_[part]) {
      std::memcpy(payload + spec.block_list, spec.blocks.data(), std::span(spec.blocks).size_bytes());
      for (size_t i = 0; i < spec.blocks.size(); ++i) {
        blocks.push_back({spec.offsets[i], {payload + spec.blocks[i].offset, spec.blocks[i].bytes}});
      }
    }
    gather_from(source_, blocks);
  }

  struct SpecPayload {
    uint32_t block_list = 0;
    std::vector<Block> blocks;
    std::vector<uint64_t> offsets;  // in the file
  };

  static TiffPage::Extent extent_of(const TiffPage& page, const TiffPage::Block& block, uint32_t plane) {
    const TiffPage::Extent chunk = page.extents[plane * page.chunks() + block.chunk];
    if (page.route != TiffPage::Route::raw) return chunk;
    return {chunk.offset + block.chunk_row * page.row_bytes, block.rows * page.row_bytes};
  }

  static uint64_t stored_bytes(const TiffPage& page, const TiffPage::Block& block) {
    uint64_t bytes = 0;
    for (uint32_t plane = 0; plane < page.planes; ++plane) bytes += extent_of(page, block, plane).bytes;
    return bytes;
  }

  static uint64_t decoded_bytes(const Spec& spec) { return uint64_t{spec.decoded_pitch} * spec.planes; }

  bool has_room_for(const Load& load) const {
    return !parts.empty() && load_.stored + load.stored <= kPartPayloadBytes &&
           load_.decoded + load.decoded <= kPartDecodedBytes;
  }

  void begin_part(const Load& load) {
    parts.emplace_back();
    payloads_.emplace_back();
    load_ = load;
  }

  // All blocks of one image, as one spec. False if they are too many.
  bool add_whole(const TiffPage& page, const Spec& spec, const std::vector<TiffPage::Block>& run) {
    Load load;
    for (const TiffPage::Block& block : run) load += {stored_bytes(page, block), decoded_bytes(spec)};
    if (load.stored > kMostPartsInPage * kPartPayloadBytes ||
        load.decoded > kMostPartsInPage * kPartDecodedBytes)
      return false;
    if (!has_room_for(load)) begin_part(load);
    add_spec(page, spec, run);
    // A view adds to both, and may have more pixels than the page.
    const GpuPart& part = parts.back();
    load_ = {part.payload_bytes, std::max(part.scratch_bytes, part.tally.pixels)};
    return true;
  }

  void add_spec(const TiffPage& page, Spec spec, const std::vector<TiffPage::Block>& run) {
    if (run.empty()) return;
    GpuPart& part = parts.back();
    spec.blocks = static_cast<uint32_t>(run.size());
    const uint32_t all_blocks = spec.blocks * spec.planes;
    SpecPayload& payload = payloads_.back().emplace_back();
    spec.block_list = payload.block_list = part.place(all_blocks * sizeof(Block));
    for (uint32_t number = 0; number < all_blocks; ++number) {
      const TiffPage::Block& block = run[number % spec.blocks];
      const auto [offset, bytes] = extent_of(page, block, number / spec.blocks);
      const uint32_t least_rows = page.tiled ? spec.block_height : block.rows;
      payload.blocks.push_back({part.place(bytes), static_cast<uint32_t>(bytes),
                                least_rows * spec.row_bytes(), block.rows, block.columns, block.column,
                                block.image_row});
      payload.offsets.push_back(offset);
    }

    TeamCounts teams{};
    if (spec.is_compressed) {
      spec.decoded.allot(uint64_t{all_blocks} * spec.decoded_pitch, part.scratch_bytes);
      teams[is_deflate(page) ? kDeflateBlocks : kLzwBlocks] = all_blocks;
    }
    if (spec.predictor != Predictor::none)
      teams[kPredictedRows] = divide_up(spec.predicted_rows(), kTeamSize);
    add<Rows>(spec, teams, divide_up(spec.stored_pixels(), kPixelsInShare), spec.stored_pixels());
  }

  const ByteSource& source_;
  std::vector<std::vector<SpecPayload>> payloads_;  // of each part
  Load load_;                                       // of the last
};

std::unique_ptr<GpuPlan> make_plan(const ByteSource& source, const DecodeSettings& settings,
                                   const CountOptions& options) {
  const TiffLayout layout = read_tiff_layout(source, settings);
  if (layout.stack_writer != StackWriter::none || layout.is_sparse) return nullptr;
  const ImageInfo& image = layout.info;
  auto plan = std::make_unique<Plan>(source, layout, options, settings.limits);
  for (const TiffPage& page : layout.pages) {
    // For a view, the CPU holds a row of tiles.
    const uint64_t tile_row =
        options.has_view() && page.tiled ? uint64_t{page.width} * plan->info.format.pixel_bytes() : 0;
    const double memory =
        page.memory() + static_cast<double>(tile_row) * std::min(page.chunk_height, page.height);
    if (!is_well_within(settings.limits, image, static_cast<uint64_t>(memory)) || !plan->add_page(page))
      return nullptr;
  }
  return plan;
}

}  // namespace

}  // namespace histo::tiff

const histo::GpuDecoder histo::kTiffGpuDecoder{tiff::make_plan, kCachedFileBytes};
