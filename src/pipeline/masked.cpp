#include "pipeline/masked.hpp"

#include <fmt/format.h>

#include "codec/label_plane.hpp"
#include "count/class_counter.hpp"

namespace histo {
namespace {

// For each thread.
constexpr uint64_t kMostLabelMemory = uint64_t{64} << 20;

void require_same_size(const Decoder& mask, const Decoder& image) {
  if (mask.info().pages != image.info().pages) {
    throw FileError(fmt::format("it has {} pages, and the image {}", mask.info().pages, image.info().pages));
  }
  for (uint32_t page = 0; page < image.info().pages; ++page) {
    const Size own = mask.stored_size_of(page);
    const Size wanted = image.stored_size_of(page);
    if (own == wanted) continue;
    throw FileError(fmt::format("it is {}x{} pixels, and the image {}x{}", own.width, own.height,
                                wanted.width, wanted.height));
  }
}

std::unique_ptr<LabelPlane> labels_of(const ScanContext& context, const Input& mask, const Decoder& image,
                                      std::vector<std::string>& warnings) try {
  const OpenInput file = open_input(mask);
  std::vector<uint8_t> head(std::min<uint64_t>(file.bytes->size(), kSniffBytes));
  file.bytes->read_at(0, head);
  const auto decoder =
      context.mask_codecs.open(*sniff(head, mask.path, true).format, *file.bytes, file.sidecars);
  require_same_size(*decoder, image);
  auto labels =
      std::make_unique<LabelPlane>(*decoder, context.request.counting.keep_nodata,
                                   std::min(kMostLabelMemory, context.request.run.limits.image_memory));
  for (const std::string& warning : decoder->warnings()) warnings.push_back("its mask: " + warning);
  return labels;
} catch (const FileError& error) {
  throw FileError(fmt::format("its mask {}: {}", mask.path, error.what()));
}

}  // namespace

void count_under_mask(const ScanContext& context, Decoder& image, const Input& mask, CpuCounter& counter,
                      FileRecord& record) {
  if (mask.path.empty()) throw FileError(mask.reason);
  const std::unique_ptr<LabelPlane> labels = labels_of(context, mask, image, record.warnings);
  ClassCounter classes(image.info(), context.request.counting,
                       std::bind_front(&LabelPlane::read, labels.get()), counter);
  uint64_t pixels = 0;
  for (size_t part = 0; part < image.parts(); ++part) {
    image.decode(part, classes);
    pixels += image.pixels_in(part);
  }
  std::tie(record.channels, record.classes) = classes.finish(pixels);
}

}  // namespace histo
