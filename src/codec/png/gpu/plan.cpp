#include "codec/deflate/gpu/inflate.hpp"
#include "codec/gather.hpp"
#include "codec/gpu_decoder.hpp"
#include "codec/png/chunks.hpp"
#include "codec/png/gpu/rows.hpp"
#include "codec/png/header.hpp"
#include "codec/png/png.hpp"
#include "codec/rows/gpu_plan.hpp"

namespace histo::png {
namespace {

// A step takes about a microsecond, and an image of one row or column has one for every few bytes.
constexpr uint32_t kMostSteps = 1U << 16;

// The data of the IDAT chunks, if the file goes on to its end marker.
std::optional<uint64_t> stream_bytes(const ByteSource& source, uint64_t data_offset) {
  PngChunks chunks(source);
  uint64_t bytes = 0;
  for (chunks.return_to(data_offset); chunks.is("IDAT"); chunks.next()) bytes += chunks.length();
  while (!chunks.is("IEND")) {
    if (!chunks.next()) return std::nullopt;
  }
  return bytes;
}

class Plan : public RowsPlan {
 public:
  Plan(const ByteSource& source, const PngHeader& header, const CountOptions& options, const Limits& limits)
      : RowsPlan(header.info, options, limits), source_(source), data_offset_(header.data_offset) {
    warnings = header.warnings;
  }

 private:
  // Each chunk's CRC is verified here, while its bytes are in the cache for the copy.
  void gather_file(size_t /*part*/, uint8_t* payload) const override {
    PngChunks chunks(source_);
    chunks.return_to(data_offset_);
    for (Bytes piece; !(piece = chunks.image_data()).empty(); payload += piece.size())
      copy_past_cache(piece, payload);
  }

  const ByteSource& source_;
  uint64_t data_offset_;
};

std::unique_ptr<GpuPlan> make_plan(const ByteSource& source, const DecodeSettings& settings,
                                   const CountOptions& options) {
  // A file that is read twice could change in between.
  if (!source.in_memory()) return nullptr;
  const PngHeader header = read_png_header(source, settings);
  const ImageInfo& image = header.info;
  const uint64_t row_bytes = header.stored.row_bytes(image.width);
  if (header.interlaced || 1 + row_bytes > deflate::kMostBytes / image.height) return nullptr;
  const std::optional<uint64_t> stream = stream_bytes(source, header.data_offset);
  const uint64_t memory = source.size() + (image.height + 3) * (1 + row_bytes);
  if (!stream || *stream == 0 || *stream > deflate::kMostBytes ||
      !is_well_within(settings.limits, image, memory))
    return nullptr;

  Spec spec{.stream_bytes = static_cast<uint32_t>(*stream),
            .width = image.width,
            .height = image.height,
            .row_bytes = static_cast<uint32_t>(row_bytes),
            .bits = header.stored.bits,
            .samples_in_pixel = header.stored.palette.empty() ? image.format.channels : 1};
  auto plan = std::make_unique<Plan>(source, header, options, settings.limits);
  if (spec.steps() > kMostSteps || !plan->begin_page(header.stored, {spec.width, spec.height}))
    return nullptr;
  GpuPart& part = plan->parts.emplace_back(GpuPart{.payload_bytes = spec.stream_bytes});
  spec.lines.allot(spec.height * spec.line_bytes() + kPieceBytes + deflate::kOutputAlignment,
                   part.scratch_bytes);
  spec.last_row.allot(spec.height < kTeamSize ? 0 : spec.pieces() * kPieceWords, part.scratch_bytes);
  TeamCounts teams{};
  teams[kImages] = 1;
  plan->add<Rows>(spec, teams, 1, uint64_t{spec.width} * spec.height);
  return plan;
}

}  // namespace

}  // namespace histo::png

const histo::GpuDecoder histo::kPngGpuDecoder{png::make_plan, deflate::kMostBytes};
