#include "codec/mask/gpu_marks.hpp"

#include <algorithm>

#include "codec/gpu_decoder.hpp"
#include "codec/rows/gpu_plan.hpp"
#include "count/gpu/marks.hpp"
#include "count/label_runs.hpp"

namespace histo {
namespace {

// A thread goes through all of them for each sample.
constexpr size_t kMostTerms = 512;
// The bits of all pages wait in memory until they are staged.
constexpr uint64_t kMostHiddenBits = uint64_t{1} << 29;

std::vector<MarkTerm> terms_of(const InvalidValues& invalid, PixelFormat format) {
  std::vector<MarkTerm> terms;
  const auto add = [&](std::span<const SampleValue> pattern, bool marks_pixel) {
    if (!std::ranges::all_of(
            pattern, [&](const SampleValue& it) { return sample_bits(it.value, format).has_value(); }))
      return;
    const auto end = static_cast<uint32_t>(terms.size() + pattern.size());
    for (const SampleValue& sample : pattern)
      terms.push_back({sample.channel, *sample_bits(sample.value, format), end, marks_pixel});
  };
  for (const SampleValue& sample : invalid.samples) add({&sample, 1}, false);
  for (const PixelPattern& pattern : invalid.pixels) add(pattern, true);
  return terms;
}

void set_bits(std::vector<uint32_t>& words, uint64_t first, uint64_t end) {
  for (uint64_t next = 0; first < end; first = next) {
    next = std::min(end, first / 32 * 32 + 32);
    words[first / 32] |= ~0U >> (32 - (next - first)) << (first % 32);
  }
}

// An image's validity masks, as one.
class HiddenBits {
 public:
  explicit HiddenBits(const ItemDecoder& image) {
    for (const Overlay& mask : image.validity_masks()) {
      readers_.push_back(masks_.emplace_back(mask.by_rows(image.settings().limits))->read());
      in_pixel_ = std::max(in_pixel_, mask.decoder().info().format.channels);
    }
  }

  uint32_t in_pixel() const { return in_pixel_; }
  uint64_t most_in(uint64_t pixels) const { return masks_.empty() ? 0 : pixels * in_pixel_; }

  // Empty if nothing is hidden. Pages go in turn.
  std::vector<uint32_t> of_page(uint32_t page, Size size) const {
    std::vector<uint32_t> words;
    for (const std::unique_ptr<OverlayReader>& reader : readers_) {
      uint64_t first = 0;
      const auto take = [&](const OverlayReader::Piece& piece) {
        const uint64_t bits = uint64_t{piece.pixels} * in_pixel_;
        for (size_t start = 0, end = 0; start < piece.samples.size(); start = end) {
          end = end_of_run<uint8_t>(piece.samples, start, piece.samples.size());
          if (piece.samples[start] != 0) continue;
          const uint64_t step = piece.samples.size() == bits ? 1 : in_pixel_;
          words.resize(divide_up<uint64_t>(most_in(uint64_t{size.width} * size.height), 32));
          set_bits(words, first + start * step, first + end * step);
        }
        first += bits;
      };
      for (uint32_t row = 0; row < size.height; ++row)
        reader->read({.page = page, .row = row, .columns = size.width}, take);
    }
    return words;
  }

 private:
  std::vector<std::unique_ptr<Overlay>> masks_;
  std::vector<std::unique_ptr<OverlayReader>> readers_;
  uint32_t in_pixel_ = 1;
};

ImageInfo before_color(const ItemDecoder& decoder) {
  ImageInfo info = decoder.info();
  info.format = decoder.stages().decoded;
  return info;
}

class MarkedPlan : public RowsPlan {
 public:
  MarkedPlan(std::unique_ptr<GpuPlan> keeping, const ItemDecoder& decoder)
      : RowsPlan(before_color(decoder), decoder.options(), decoder.settings().limits),
        keeping_(std::move(keeping)) {
    expect_marked_rows();
  }

  // False if it is left to the CPU.
  bool add_pages(const ItemDecoder& decoder) {
    const PixelFormat format = decoder.stages().decoded;
    const auto terms = std::make_shared<std::vector<MarkTerm>>(terms_of(decoder.stages().invalid, format));
    if (terms->size() > kMostTerms) return false;
    const HiddenBits masks(decoder);
    uint32_t page = 0;
    uint64_t all_pixels = 0;
    for (const GpuPart& kept : keeping_->parts) {
      parts.push_back({.steps = {{kept.specs}},
                       .payload_bytes = kept.payload_bytes,
                       .scratch_bytes = kept.scratch_bytes});
      for (const RowsSpec& rows : kept.kept_pages) {
        const Size size{rows.view.width, rows.view.height};
        const uint32_t pixels = size.width * size.height;
        if (masks.most_in(all_pixels += pixels) > kMostHiddenBits || !begin_page(decoder.stored(), size))
          return false;
        const auto hidden = std::make_shared<std::vector<uint32_t>>(masks.of_page(page++, size));
        MarkedSpec spec{.kept = rows.view.source,
                        .width = size.width,
                        .pixels = pixels,
                        .sample_bytes = static_cast<uint32_t>(format.sample_bytes()),
                        .terms = place(terms, *terms),
                        .hidden = place(hidden, *hidden),
                        .bits_in_pixel = masks.in_pixel()};
        add<MarkedRows>(spec, {}, divide_up(pixels, kPixelsInShare), pixels);
      }
    }
    return page == info.pages;
  }

 private:
  void gather_file(size_t part, uint8_t* payload) const override { keeping_->gather(part, payload); }

  const std::unique_ptr<GpuPlan> keeping_;
};

std::unique_ptr<GpuPlan> plan_marked(const ItemDecoder& decoder, const Format& format,
                                     const ByteSource& source) {
  // For an index that is nodata, the CPU's decoder changes the palette.
  const auto is_color = [](const PixelPattern& pattern) { return pattern.size() > 1; };
  if (!decoder.stored().palette.empty() && std::ranges::any_of(decoder.stages().invalid.pixels, is_color))
    return nullptr;
  std::unique_ptr<GpuPlan> keeping = format.gpu->plan(source, decoder.settings(), {.has_mask = true});
  if (!keeping) return nullptr;
  auto plan = std::make_unique<MarkedPlan>(std::move(keeping), decoder);
  return plan->add_pages(decoder) ? std::move(plan) : nullptr;
}

}  // namespace

std::unique_ptr<GpuPlan> plan_marks(std::unique_ptr<GpuPlan> plain, const ItemDecoder& decoder,
                                    const Format& format, const ByteSource& source) {
  if (decoder.stages().scalings) return nullptr;
  // Most .aux.xml files hold only statistics.
  const bool changes_nothing = decoder.stages().invalid.empty() && decoder.validity_masks().empty() &&
                               decoder.info().nodata == plain->info.nodata;
  std::unique_ptr<GpuPlan> plan = changes_nothing ? std::move(plain) : plan_marked(decoder, format, source);
  if (!plan) return nullptr;
  plan->info = decoder.info();
  plan->warnings = decoder.warnings();
  return plan;
}

}  // namespace histo
