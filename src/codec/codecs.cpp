#include "codec/codecs.hpp"

#include <optional>

#include "codec/format_decoder.hpp"
#include "codec/gdal/sidecars.hpp"
#include "codec/memory_budget.hpp"
#include "core/error.hpp"
#include "count/image_tables.hpp"
#include "count/transform/color.hpp"

namespace histo {
namespace {

// Whatever a decoder is doing, its next read sees a signal.
class WatchedSource : public ByteSource {
 public:
  WatchedSource(const ByteSource& source, const DecodeSettings& settings)
      : source_(source), settings_(settings) {}

  uint64_t size() const override { return source_.size(); }
  std::optional<Bytes> in_memory() const override { return source_.in_memory(); }
  void read_at(uint64_t offset, std::span<uint8_t> into) const override {
    settings_.stop_if_cancelled();
    source_.read_at(offset, into);
  }

 private:
  const ByteSource& source_;
  const DecodeSettings settings_;
};

// A format's decoder with the transforms that the options and the image's marks call for.
class TransformedDecoder : public Decoder {
 public:
  TransformedDecoder(const Format& format, const ByteSource& source, const Sidecars& sidecars,
                     ColorMode color, const DecodeSettings& settings)
      : settings_(settings),
        source_(source, settings),
        inner_(format.open(source_, settings)),
        info_(inner_->info()),
        marks_(inner_->marks()) {
    info_.format = counted_format(info_.format, color);
    if (!settings.keep_nodata) apply_sidecars(sidecars, *inner_, settings, info_, marks_);
    if (settings.mask_alpha) {
      for (PixelPattern& pattern : inner_->stored().transparent_pixels())
        marks_.values.pixels.push_back(std::move(pattern));
    }
    info_.is_masked |= !marks_.empty();
    Amount memory = inner_->memory();
    for (const auto& mask : marks_.masks) {
      memory += mask->reader_memory(inner_->tile_size());
      in_one_part_ |= mask->is_sequential();
    }
    check_memory(memory, settings.limits);
    memory_ = static_cast<uint64_t>(memory) + table_bytes(info_.format);
  }

  const ImageInfo& info() const override { return info_; }
  size_t parts() const override { return in_one_part_ ? 1 : inner_->parts(); }
  std::vector<std::string> warnings() const override { return inner_->warnings(); }

  uint64_t pixels_in(size_t part) const override {
    uint64_t pixels = 0;
    for (size_t inner = part; inner < end_of(part); ++inner) pixels += inner_->pixels_in(inner);
    return pixels;
  }

  void decode(size_t part, PixelSink& sink) override {
    const MemoryBudget::Lease lease(*settings_.budget, memory_, settings_.cancel);
    sink.limit_memory(settings_.limits.image_memory);
    const PixelFormat stored = inner_->info().format;
    PixelSink* first = &sink;
    std::optional<ColorTransform> color;
    // For indices only the name changes.
    if (info_.format != stored && info_.format.model != ColorModel::index) {
      first = &color.emplace(stored, info_.format, *first);
    }
    try {
      std::optional<ValidityTransform> validity;
      if (!marks_.empty()) first = &validity.emplace(stored, marks_.values, mask_readers(), *first);
      for (size_t inner = part; inner < end_of(part); ++inner) inner_->decode(inner, *first);
    } catch (const FileError&) {
      settings_.stop_if_cancelled();  // a library takes an interrupted read for damage
      throw;
    }
  }

 private:
  size_t end_of(size_t part) const { return in_one_part_ ? inner_->parts() : part + 1; }

  std::vector<std::unique_ptr<MaskReader>> mask_readers() const {
    std::vector<std::unique_ptr<MaskReader>> readers;
    readers.reserve(marks_.masks.size());
    for (const auto& mask : marks_.masks) readers.push_back(mask->read(inner_->tile_size()));
    return readers;
  }

  const DecodeSettings settings_;
  WatchedSource source_;
  std::unique_ptr<FormatDecoder> inner_;
  ImageInfo info_;
  Marks marks_;
  uint64_t memory_ = 0;
  bool in_one_part_ = false;
};

}  // namespace

void DecodeSettings::stop_if_cancelled() const {
  if (cancel != nullptr && *cancel) throw Cancelled();
}

Codecs::Codecs(CountOptions options, const Limits& limits, const std::atomic<bool>* cancel)
    : options_(std::move(options)),
      budget_(std::make_unique<MemoryBudget>(limits.image_memory)),
      settings_{.keep_indices = options_.color == ColorMode::index,
                .keep_nodata = options_.keep_nodata,
                .mask_alpha = options_.mask_alpha,
                .limits = limits,
                .budget = budget_.get(),
                .cancel = cancel} {}

Codecs::~Codecs() = default;

std::unique_ptr<Decoder> Codecs::open(const Format& format, const ByteSource& source,
                                      const Sidecars& sidecars) const {
  try {
    return std::make_unique<TransformedDecoder>(format, source, sidecars, options_.color, settings_);
  } catch (const FileError&) {
    settings_.stop_if_cancelled();
    throw;
  }
}

}  // namespace histo
