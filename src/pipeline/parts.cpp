#include "pipeline/parts.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <map>

#include "count/class_counter.hpp"
#include "device/stage_timer.hpp"

namespace histo {
namespace {

// Enough to fill a GPU. Each part's counts wait in memory, so those of one round are added up during the
// next.
constexpr size_t kPartsInRound = 256;

void add_to_channel(ImageCounts& bands, uint32_t channel, ImageCounts counts) {
  if (bands.empty() && channel == 0) {
    bands = std::move(counts);
    return;
  }
  const size_t first = channel * counts.size();
  bands.resize(std::max(bands.size(), first + counts.size()));
  for (size_t band = 0; band < counts.size(); ++band) bands[first + band].merge(counts[band]);
}

// The parts of an image that have been counted, up to the first that failed.
struct PartSum {
  ImageCounts counts;
  std::map<uint32_t, ImageCounts> by_class;
  std::optional<std::string> failure;

  void add(uint32_t channel, Receipt& part) {
    add_to_channel(counts, channel, std::move(part.counts));
    for (auto& [id, channels] : part.classes) add_to_channel(by_class[id], channel, std::move(channels));
  }

  std::vector<ClassCounts> take_classes() {
    std::vector<ClassCounts> classes;
    classes.reserve(by_class.size());
    for (auto& [id, channels] : by_class) classes.push_back({id, std::move(channels)});
    return classes;
  }
};

PartSum joined(PartSum first, const PartSum& second) {
  if (!first.failure) first.failure = second.failure;
  merge(first.counts, second.counts);
  for (const auto& [id, counts] : second.by_class) merge(first.by_class[id], counts);
  return first;
}

std::string names_of(const ImageCounts& bands) {
  std::string names;
  for (const ChannelCounts& band : bands) names += band.labels.text() + '\n';
  return names.size() == bands.size() ? "" : names.substr(0, names.size() - 1);
}

void name_bands(const Stack& stack, ColorMode color, FileRecord& record) {
  const PixelFormat page = record.image.format;
  PixelFormat& format = record.image.format;
  format = page.is_intensity() ? PixelFormat::intensity(stack.channels)
                               : PixelFormat::bands(stack.channels * page.channels, page.type);
  const auto name = [&](ImageCounts& bands) {
    bands.resize(format.channels);
    for (size_t band = 0; band < std::min(bands.size(), stack.labels.size()); ++band)
      bands[band].labels.add(stack.labels[band]);
  };
  name(record.channels);
  for (ClassCounts& of_class : record.classes) name(of_class.channels);
  record.image.channel_names = color == ColorMode::channels ? "" : names_of(record.channels);
}

OnDevice send_round(ScanContext& context, const GpuPlan& plan, size_t first, Ring& ring) {
  const size_t count = std::min(kPartsInRound, plan.parts.size() - first);
  OnDevice round{std::vector<std::shared_ptr<Receipt>>(count), std::vector<Ring::Ticket>(count)};
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(size_t{0}, count, [&](size_t i) {
      context.stop_if_cancelled();
      const StageTimer timer(context.request.timeline, stage::kDecode);
      StagingCounter staging(ring);
      round.receipts[i] = staging.add_part(plan, first + i, {});
      round.tickets[i] = staging.flush().front();
    });
  });
  context.stop_if_cancelled();
  return round;
}

}  // namespace

std::shared_ptr<Receipt> OnDevice::sum() {
  std::ranges::for_each(tickets, Ring::await);
  if (std::ranges::any_of(receipts, &Receipt::rejected)) return nullptr;
  if (receipts.size() == 1) return receipts.front();
  PartSum sum;
  auto all = std::make_shared<Receipt>();
  for (const std::shared_ptr<Receipt>& part : receipts) {
    sum.add(0, *part);
    all->pixels_in_classes += part->pixels_in_classes;
  }
  all->counts = std::move(sum.counts);
  all->classes = sum.take_classes();
  return all;
}

std::shared_ptr<Receipt> count_part(ItemDecoder& decoder, size_t part, const CountOptions& options,
                                    Counter& counter, const Pool& pool) {
  if (const Overlay* labels = decoder.labels()) {
    ClassCounter classes(decoder.info(), labels->decoder().info(), labels->read(), options, counter);
    decoder.decode(part, classes);
    return classes.finish(decoder.pixels_in(part));
  }
  counter.begin(decoder.info(), decoder.pixels_in(part), pool);
  decoder.decode(part, counter);
  return counter.end();
}

void count_parts(ScanContext& context, ItemDecoder& decoder, Ring* ring, FileRecord& record) {
  const CountOptions& options = context.request.counting;
  std::atomic<size_t> a_failed_part = decoder.parts();
  const auto counts_of = [&](size_t part) {
    const StageTimer timer(context.request.timeline, stage::kDecode);
    if (ring == nullptr) return count_part(decoder, part, options, context.workers.borrow()->cpu, {});
    StagingCounter staging(*ring);
    staging.watch(context.request.cancel);
    std::shared_ptr<Receipt> receipt = count_part(decoder, part, options, staging, {});
    std::ranges::for_each(staging.flush(), Ring::await);
    return receipt;
  };
  const auto add_parts = [&](const tbb::blocked_range<size_t>& parts, PartSum sum) {
    if (parts.begin() > a_failed_part) return sum;
    try {
      for (size_t part = parts.begin(); part < parts.end(); ++part)
        sum.add(decoder.channel_of(part), *counts_of(part));
    } catch (const FileError& error) {
      a_failed_part = parts.begin();
      sum.failure = error.what();
    }
    return sum;
  };
  const tbb::blocked_range<size_t> all(0, decoder.parts(), decoder.are_parts_in_turn() ? decoder.parts() : 1);
  PartSum sum = tbb::this_task_arena::isolate(
      [&] { return tbb::parallel_deterministic_reduce(all, PartSum{}, add_parts, joined); });
  context.stop_if_cancelled();
  if (sum.failure) throw FileError(*sum.failure);
  record.channels = std::move(sum.counts);
  record.classes = sum.take_classes();
  if (const Stack* stack = decoder.stack()) name_bands(*stack, options.color, record);
}

OnDevice send_parts(ScanContext& context, const GpuPlan& plan, Ring& ring) {
  OnDevice sent = send_round(context, plan, 0, ring);
  for (size_t first = kPartsInRound; first < plan.parts.size(); first += kPartsInRound) {
    OnDevice next = send_round(context, plan, first, ring);
    std::shared_ptr<Receipt> so_far = sent.sum();
    if (!so_far) break;
    next.receipts.insert(next.receipts.begin(), std::move(so_far));
    sent = std::move(next);
  }
  return sent;
}

}  // namespace histo
