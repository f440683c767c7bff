#include "pipeline/masked.hpp"

#include <fmt/format.h>

#include <map>

#include "codec/label_plane.hpp"
#include "codec/limits.hpp"
#include "count/class_counter.hpp"
#include "pipeline/channels.hpp"

namespace histo {
namespace {

// For each thread.
constexpr uint64_t kMostLabelMemory = uint64_t{64} << 20;

// A stack's mask may have a page for each plane, which serves all the channels.
uint32_t mask_page(const Decoder& image, uint32_t mask_pages, uint32_t page) {
  return mask_pages == image.info().pages ? page : image.stack()->places[page].plane;
}

void require_same_size(const Decoder& mask, const Decoder& image) {
  const uint32_t pages = mask.info().pages;
  const Stack* stack = image.stack();
  if (pages != image.info().pages && (stack == nullptr || pages != stack->planes)) {
    throw FileError(fmt::format("it has {} pages, and the image {}{}", pages, image.info().pages,
                                stack == nullptr ? "" : fmt::format(" in {} planes", stack->planes)));
  }
  for (uint32_t page = 0; page < image.info().pages; ++page) {
    if (stack != nullptr && stack->places[page].channel == Stack::kNoChannel) continue;
    const Size own = mask.stored_size_of(mask_page(image, pages, page));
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
  check_memory(Amount{LabelPlane::kBytesForPage} * decoder->info().pages, context.request.run.limits,
               "listing its pages");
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
  const auto read_labels = [&](Region run, std::span<uint32_t> into) {
    run.page = mask_page(image, labels->pages(), run.page);
    labels->read(run, into);
  };
  std::map<uint32_t, std::vector<size_t>> parts_by_channel;
  for (size_t part = 0; part < image.parts(); ++part)
    parts_by_channel[image.channel_of(part)].push_back(part);
  std::map<uint32_t, ImageCounts> by_class;
  for (const auto& [channel, parts] : parts_by_channel) {
    ClassCounter classes(image.info(), context.request.counting, read_labels, counter);
    uint64_t pixels = 0;
    for (const size_t part : parts) {
      image.decode(part, classes);
      pixels += image.pixels_in(part);
    }
    auto [inside, each] = classes.finish(pixels);
    merge(record.channels, in_channel(channel, std::move(inside)));
    for (ClassCounts& of_class : each)
      merge(by_class[of_class.id], in_channel(channel, std::move(of_class.channels)));
  }
  for (auto& [id, counts] : by_class) record.classes.push_back({id, std::move(counts)});
}

}  // namespace histo
