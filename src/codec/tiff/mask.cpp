#include "codec/tiff/mask.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codec/gdal/metadata.hpp"
#include "codec/tiff/mask_reader.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

class TiffMask : public Mask {
 public:
  TiffMask(TiffMaskPages pages, std::shared_ptr<const ByteSource> owned_source)
      : mask_(std::move(pages)), owned_source_(std::move(owned_source)) {}

  std::unique_ptr<MaskReader> read(Size tile) const override { return read_tiff_mask(mask_, tile); }

  Amount reader_memory(Size tile) const override {
    Amount memory = 0;
    for (const auto& page : mask_.pages)
      memory = std::max(memory, page ? mask_reader_memory(*page, tile) : 0);
    return memory;
  }

  bool is_sequential() const override {
    return std::ranges::any_of(
        mask_.pages, [](const auto& page) { return page && page->route == TiffPage::Route::scanlines; });
  }

 private:
  TiffMaskPages mask_;
  std::shared_ptr<const ByteSource> owned_source_;
};

// GDAL notes for each band whether it has a mask of its own, shares the first, or has none.
std::vector<std::optional<uint32_t>> bands_by_flags(const TiffFile& file, uint32_t channels) {
  constexpr int kPerDataset = 2;
  const auto items = gdal_metadata_items(file.text(TIFFTAG_GDAL_METADATA));
  std::vector<std::optional<uint32_t>> bands(channels);
  for (uint32_t channel = 0; channel < channels; ++channel) {
    const auto flags = items.find(fmt::format("INTERNAL_MASK_FLAGS_{}", channel + 1));
    if (flags != items.end())
      bands[channel] = (std::atoi(flags->second.c_str()) & kPerDataset) != 0 ? 0 : channel;
  }
  if (std::ranges::none_of(bands, &std::optional<uint32_t>::has_value)) bands.clear();
  return bands;
}

void read_mask_file(TiffMaskPages& mask, FormatDecoder& image) {
  const ImageInfo& info = image.info();
  TiffFile file(mask.source);
  mask.bands = bands_by_flags(file, info.format.channels);
  do {
    mask.settings.stop_if_cancelled();
    if (file.is_reduced()) continue;
    if (mask.pages.size() == info.pages) throw FileError("it has more pages than the image");
    const Size size = image.size_of(mask.pages.size());
    const TiffPage page = read_mask_page(file, info.format, mask.settings);
    if (size != Size{page.width, page.height}) {
      throw FileError(fmt::format("it is {}x{} pixels, and the image {}x{}", page.width, page.height,
                                  size.width, size.height));
    }
    mask.pages.emplace_back(page);
  } while (file.next_directory());
  if (mask.pages.empty()) throw FileError("it holds only overviews");
  if (mask.pages.size() < info.pages)
    image.warn(fmt::format("the .msk file covers {} of {} pages", mask.pages.size(), info.pages));
}

}  // namespace

TiffPage read_mask_page(const TiffFile& file, PixelFormat image, const DecodeSettings& settings) {
  // Readers hold several blocks, so a large strip is read by rows sooner than an image's would be.
  constexpr uint64_t kBlockMemory = uint64_t{32} << 20;
  DecodeSettings as_stored = settings;
  as_stored.keep_indices = true;
  as_stored.limits.image_memory = std::min(kBlockMemory, settings.limits.image_memory / 4 + 1);
  TiffPage page = TiffPage::read(file, as_stored, true);
  const StoredPixels& stored = page.samples.stored;
  if (stored.format.channels != 1 && stored.format.channels != image.channels) {
    throw FileError(
        fmt::format("the mask has {} bands, and the image {}", stored.format.channels, image.channels));
  }
  if (stored.bits != 1 && stored.bits != 8)
    throw FileError("histo reads masks only if they are of 1 or 8 bits");
  page.read_extents(file);
  return page;
}

std::shared_ptr<const Mask> internal_mask(const ByteSource& source,
                                          std::vector<std::optional<TiffPage>> pages,
                                          const DecodeSettings& settings) {
  return std::make_shared<TiffMask>(TiffMaskPages{source, settings, "the TIFF's mask", std::move(pages)},
                                    nullptr);
}

std::shared_ptr<const Mask> open_mask_file(std::shared_ptr<const ByteSource> source, FormatDecoder& image,
                                           const DecodeSettings& settings) {
  TiffMaskPages mask{*source, settings, "the .msk file"};
  try {
    read_mask_file(mask, image);
  } catch (const FileError& error) {
    mask.fail(error.what());
  }
  return std::make_shared<TiffMask>(std::move(mask), std::move(source));
}

}  // namespace histo
