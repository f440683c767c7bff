#include "codec/rows/gpu_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/even_bins.hpp"
#include "core/luma.hpp"
#include "count/transform/color.hpp"

namespace histo {
namespace {

// A view's words are numbered in 32 bits.
constexpr uint64_t kMostWords = uint64_t{1} << 28;

uint32_t word_of(Bytes bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < std::min(bytes.size(), sizeof word); ++i) word |= uint32_t{bytes[i]} << (8 * i);
  return word;
}

// Gray that is scaled or inverted has one too.
std::vector<uint32_t> palette_of(const StoredPixels& stored, uint32_t colors, bool to_gray) {
  std::vector<uint32_t> palette(256);
  for (uint32_t value = 0; value < colors; ++value) {
    if (stored.palette.empty()) {
      palette[value] =
          (stored.invert_first_channel ? colors - 1 - value : value) * stored.scale * 0x01010101U;
    } else {
      const auto& color = stored.palette[value];
      palette[value] = to_gray ? luma_of(color[0], color[1], color[2]) : word_of(color);
    }
  }
  return palette;
}

}  // namespace

std::optional<uint32_t> sample_bits(long double value, PixelFormat format) {
  if (format.is_float()) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const std::optional<uint32_t> bin = format.bin_of(value);
  return bin ? std::optional(*bin ^ static_cast<uint32_t>(-format.lowest_value())) : std::nullopt;
}

RowsPlan::RowsPlan(const ImageInfo& stored, const CountOptions& options, const Limits& limits)
    : options_(options), limits_(limits) {
  info = stored;
  info.format = counted_format(stored.format, options.color);
}

bool RowsPlan::begin_page(const StoredPixels& stored, Size size) {
  const bool is_first = !std::exchange(has_begun_, true);
  if (!(are_rows_marked_ ? plan_colors(StoredPixels::plain(stored.format)) : plan_colors(stored)) ||
      (is_first && !plan_image(stored)))
    return false;
  if (!options_.has_view()) return !options_.has_mask || plan_keeping(size);
  if (!plan_view(size)) return false;
  if (is_first) {
    info.width = view_->size.width;
    info.height = view_->size.height;
  }
  return true;
}

bool RowsPlan::plan_colors(const StoredPixels& stored) {
  const PixelFormat from = stored.format;
  if (info.format.type != from.type) return false;
  spec_.bits = stored.bits;
  spec_.rule = ColorRule::own;
  palette_.reset();
  if (info.format != from && options_.color != ColorMode::index) {
    if (from.model == ColorModel::cmyk) return false;
    if (from.channels < 3) spec_.rule = ColorRule::first;
    if (from.channels >= 3 && options_.color == ColorMode::gray) spec_.rule = ColorRule::luma;
  }
  if (stored.bits == 8 * from.sample_bytes() && !stored.invert_first_channel && stored.palette.empty())
    return true;
  if (stored.bits > 8 || (stored.palette.empty() && from.model != ColorModel::gray)) return false;
  const uint32_t values = 1U << stored.bits;
  spec_.rule = ColorRule::palette;
  spec_.colors = stored.palette.empty() ? values : std::min<uint32_t>(values, stored.palette.size());
  palette_ = std::make_shared<std::vector<uint32_t>>(
      palette_of(stored, spec_.colors, info.format.model == ColorModel::gray));
  return true;
}

// What the first page decides for all, as it does on the CPU.
bool RowsPlan::plan_image(const StoredPixels& stored) {
  const PixelFormat format = info.format;
  if (!format.is_dense() && format.type != SampleType::f32) return false;
  ignores_marks |= !are_rows_marked_ && options_.mask_alpha && !stored.transparent_pixels().empty();
  spec_.channels = format.channels;
  spec_.type = format.type;
  spec_.sign = format.is_float() ? 0 : static_cast<uint32_t>(-format.lowest_value());
  if (options_.has_view()) {
    style_ = stored.view_style(options_.color);
    spec_.view.is_gray16 = style_.is_gray16;
    spec_.view.padding = word_of(stored.padding(options_.color, format));
  }
  spec_.view.planes = divide_up(spec_.channels, spec_.channels_in_word());
  return plan_nodata(stored) && (!format.is_float() || plan_floats());
}

// A value that is left out must be marked before it is blended.
bool RowsPlan::plan_nodata(const StoredPixels& stored) {
  if (!options_.resize || options_.resize_filter() == ResizeFilter::nearest) return true;
  const std::optional<long double> nodata = std::exchange(info.nodata, std::nullopt);
  // What is not finite stays so.
  if (!nodata || options_.keep_nodata || !std::isfinite(*nodata)) return true;
  if (const std::optional<uint32_t> bits = sample_bits(*nodata, info.format)) {
    spec_.view.has_marks = spec_.view.has_nodata = true;
    spec_.view.nodata = *bits;
  }
  return stored.palette.empty();
}

bool RowsPlan::plan_floats() {
  // They travel with each part.
  constexpr size_t kMostEdges = 65537;
  if (const auto bins = EvenBins::requested(info.format, options_)) {
    if (bins->edges().size() > kMostEdges) return false;
    edges_ = std::make_shared<std::vector<double>>(bins->edges());
    range_slots = static_cast<uint32_t>(edges_->size() + 1);
  }
  if (options_.ignore.size() > FloatRules::kMostIgnored) return false;
  spec_.floats = {.ignored_count = static_cast<uint32_t>(options_.ignore.size()),
                  .has_nodata = info.nodata && !options_.keep_nodata,
                  .nodata = static_cast<float>(info.nodata.value_or(0))};
  std::ranges::transform(options_.ignore, spec_.floats.ignored,
                         [](long double value) { return static_cast<float>(value); });
  return true;
}

bool RowsPlan::plan_keeping(Size size) {
  spec_.view.width = spec_.view.across.length = size.width;
  spec_.view.height = spec_.view.down.length = size.height;
  return spec_.view.source_words() <= kMostWords / spec_.view.planes;
}

bool RowsPlan::plan_view(Size size) {
  // A thread goes through a pixel's taps alone.
  constexpr uint32_t kMostTaps = 4096;
  // Padding takes time and no memory, so nothing else bounds a batch of it.
  constexpr uint64_t kMostPaddedWords = uint64_t{1} << 24;
  constexpr double kCpuBytesForPage = 256;
  const Size seen = View::size_for(options_, size);
  const uint64_t pixels = uint64_t{seen.width} * seen.height;
  const double memory = View::memory_for(options_, size, info.format) + kCpuBytesForPage * info.pages;
  if (memory > 0.25 * static_cast<double>(limits_.image_memory) || memory > kMostWords ||
      pixels > std::min(kMostWords / spec_.view.planes, limits_.pixels / info.pages)) {
    return false;
  }
  const View& view = view_.emplace(options_, size, style_);
  spec_.view.width = seen.width;
  spec_.view.height = seen.height;
  spec_.view.has_passes = true;
  spec_.view.blends = view.blends;
  spec_.view.has_alpha = view.blends && spec_.type == SampleType::u8 && info.format.has_alpha();
  return std::max(view.across->stride, view.down->stride) <= kMostTaps &&
         view.padded_pixels() * spec_.view.planes <= kMostPaddedWords;
}

ViewSpec::Axis RowsPlan::place_axis(const std::shared_ptr<const Taps>& taps, uint32_t padding) {
  ViewSpec::Axis axis{place(taps, taps->table), {},     taps->stride, taps->count, taps->begin,
                      taps->length(),           padding};
  if (spec_.view.has_marks || (spec_.view.blends && spec_.type != SampleType::u8))
    axis.weights = place(taps, taps->weights);
  return axis;
}

RowsSpec RowsPlan::place_rows(uint32_t shares, uint32_t channels_at_once, uint64_t pixels,
                              TeamCounts& teams) {
  GpuPart& part = parts.back();
  RowsSpec spec = spec_;
  if (palette_) spec.palette = place(palette_, *palette_);
  if (edges_) spec.floats.edges = place(edges_, *edges_);
  ViewSpec& view = spec.view;
  teams[needs_whole_pages() ? kKeptRows : kCountedRows] = shares * divide_up(spec.channels, channels_at_once);
  if (view_) {
    view.across = place_axis(view_->across, view_->left);
    view.down = place_axis(view_->down, view_->top);
    view.between.allot(uint64_t{view.between_words()} * view.all_planes(), part.scratch_bytes);
    teams[kRowsAcross] = divide_up(view.between_words(), kViewWordsInShare) * view.all_planes();
  }
  if (needs_whole_pages()) view.source.allot(view.source_words() * view.all_planes(), part.scratch_bytes);
  if (options_.has_mask) return part.kept_pages.emplace_back(spec);
  if (view_) {
    pixels = uint64_t{view.width} * view.height;
    shares = divide_up(view.width * view.height, spec.view_pixels_in_share());
    teams[kCountedView] = shares * view.planes;
  }
  GpuTally& tally = part.tally;
  if (info.format.is_float()) {
    teams[view_ ? kSummedView : kSummedRows] = shares * spec.channels;
    spec.first_sum_share = std::exchange(tally.sum_shares, tally.sum_shares + shares);
  } else if (view.has_marks) {
    tally.sum_shares = 1;
  }
  tally.pixels += pixels;
  return spec;
}

}  // namespace histo
