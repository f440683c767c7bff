#include "pipeline/loader.hpp"

#include <chrono>
#include <utility>

#include "codec/mask/gpu_pair.hpp"
#include "core/classes.hpp"
#include "dataset/conventions.hpp"
#include "device/stage_timer.hpp"
#include "io/content_hash.hpp"

namespace histo {
namespace {

// Most files take one read, and little is wasted on one that is no image.
constexpr uint64_t kHeadBytes = uint64_t{256} << 10;
// No file has this digest, as theirs are odd or 0. A store never takes a record with it for current.
constexpr uint64_t kUnknownCompanions = 2;
constexpr uint32_t kVoidOfVoc = 255;

std::span<uint8_t> room_in(Worker::FileBuffer& buffer, size_t bytes) {
  if (buffer.size() < bytes) buffer.resize(bytes);
  return std::span(buffer).first(bytes);
}

}  // namespace

Loader::Loader(ScanContext& context, Ring* ring) : context_(context), worker_(context.workers.borrow()) {
  if (ring != nullptr) staging_.emplace(*ring).watch(context.request.cancel);
}

Loaded Loader::load(const Entry& entry, FileRecord& record) {
  record = {.path = listed(entry).path, .root_length = listed(entry).root_length};
  if (const Skip* skip = std::get_if<Skip>(&entry)) {
    if (skip->lacks_mask) record.reason = kLacksMask;
    if (!skip->note.empty()) record.warnings.push_back(skip->note);
    return Settled{};
  }
  if (const Failure* failure = std::get_if<Failure>(&entry)) {
    record.outcome = Outcome::failed;
    record.reason = failure->reason;
    record.stamp = stamp_of(Item{*failure});  // a cut archive has one
    return Settled{};
  }
  const Item& item = std::get<Item>(entry);
  record.label = item.label;
  if (context_.layers.rules_out(item)) return Settled{};
  try {
    return recall(item, record) ? Settled{} : open_and_count(item, record);
  } catch (const NoImage& none) {
    record = {.path = item.path, .root_length = item.root_length, .stamp = record.stamp};
    if (none.is_suspect) record.warnings.emplace_back(none.what());
  } catch (const FileError& error) {
    record = {item.path, item.root_length, Outcome::failed, error.what(), {}, {}, {}, record.stamp};
    record.label = item.label;
    // A store tries a failed file again anyway, and its stamp serves to tell whether that file has changed.
    if (record.stamp && item.labels) {
      Item alone = item;
      alone.labels = nullptr;
      record.stamp->companions = stamp_of(alone).value_or(FileStamp{}).companions;
    }
  }
  return Settled{};
}

void Loader::load_on_cpu(const Entry& entry, FileRecord& record) {
  keeps_to_cpu_ = true;
  load(entry, record);
}

bool Loader::recall(const Item& item, FileRecord& record) const {
  RecordCache* cache = context_.request.cache;
  if (cache == nullptr) return false;
  record.stamp = stamp_of(item);
  record.reused = record.stamp && cache->recall(record, item.labels ? item.labels->path : std::string_view());
  if (!record.reused) record.stamp.reset();
  return record.reused;
}

Loaded Loader::open_and_count(const Item& item, FileRecord& record) {
  std::optional<StageTimer> timer(std::in_place, context_.request.timeline, stage::kRead);
  OpenItem opened = open_item(item);
  record.stamp = opened.stamp;
  const std::span<uint8_t> slot = room_in_slot(item, *opened.bytes);
  ReadFile content = read(std::move(opened), item.must_be_image, worker_->image_file, slot);
  timer.reset();
  if (content.type.is_archive()) {
    record.warnings.emplace_back("archive skipped; name it, or pass --nested, to count its images");
  }
  if (!content.type.is_image() || context_.layers.rules_out(item, *content.type.format)) return Settled{};

  record.outcome = Outcome::counted;
  const ImageFile file = content.image();
  MemorySource* in_slot = content.whole && !slot.empty() ? &*content.whole : nullptr;
  if (!context_.wants_content_hash) return count(item, {file, in_slot}, record);
  HashedSource hashed(file.source);
  const auto finish_hash = [&] {
    if (!record.content_hash) record.content_hash = hashed.finish();
  };
  Loaded loaded = count(item, {{file.format, hashed, file.companions}, in_slot, finish_hash}, record);
  finish_hash();
  return loaded;
}

Loaded Loader::count(const Item& item, Image image, FileRecord& record) {
  const ImageFile& file = image.file;
  if (!staging_ && !keeps_to_cpu_) {
    if (Ring* ring = context_.router.ring_for_huge(file)) staging_.emplace(*ring);
  }
  Router::Route route = context_.router.route(file, staging());
  if (!route.turn) was_sent_as_it_is_ = route.plan && route.plan->starts_with_file;
  if (route.plan && image.in_slot != nullptr && !was_sent_as_it_is_) {
    leave_slot(image);
    route = context_.router.route(file, staging());
  }
  if (route.plan) {
    if (std::optional<OnDevice> sent = send(item, image, std::move(route.plan), record))
      return std::move(*sent);
  }
  leave_slot(image);
  return decode(item, file, record);
}

// Into `slot`, unless that is empty.
Loader::ReadFile Loader::read(OpenItem opened, bool must_be_image, Worker::FileBuffer& buffer,
                              std::span<uint8_t> slot) {
  const ByteSource& source = *opened.bytes;
  const std::string_view path = opened.companions.path;
  if (const auto bytes = source.in_memory())
    return {std::move(opened), sniff(*bytes, path, must_be_image), MemorySource(*bytes)};
  const uint64_t size = source.size();
  const auto room = [&](size_t bytes) { return slot.empty() ? room_in(buffer, bytes) : slot.first(bytes); };
  if (source.chunks() != nullptr) return {std::move(opened), sniff(source, path)};
  const std::span<uint8_t> head = room(size <= kHeadBytes ? size : kSniffBytes);
  source.read_at(0, head);
  const FileType type = sniff(head, path, must_be_image);
  const Ring* ring = staging_ ? &staging_->ring() : nullptr;
  if (!type.is_image() || size > context_.router.whole_file_bytes(*type.format, ring))
    return {std::move(opened), type};
  const std::span<uint8_t> whole = room(size);
  if (size > head.size()) source.read_at(head.size(), whole.subspan(head.size()));
  return {std::move(opened), type, MemorySource(whole)};
}

// On the guess that the file is like the image before it.
std::span<uint8_t> Loader::room_in_slot(const Item& item, const ByteSource& source) {
  const bool is_likely = was_sent_as_it_is_ && !item.labels && !source.in_memory();
  return is_likely && context_.router.reads_into_slot(staging_->ring(), source.size())
             ? staging_->part_room(source.size())
             : std::span<uint8_t>();
}

// Before anything else is written there.
void Loader::leave_slot(Image& image) {
  MemorySource* source = std::exchange(image.in_slot, nullptr);
  if (source == nullptr) return;
  const std::span<uint8_t> copy = room_in(worker_->image_file, source->size());
  source->read_at(0, copy);
  *source = MemorySource(copy);
}

Loader::ReadFile Loader::read_labels(const Item& labels) try {
  const StageTimer timer(context_.request.timeline, stage::kRead);
  return read(open_item(labels), true, worker_->label_file);
} catch (const FileError& error) {
  // Without a path, it says why the image has none.
  throw FileError(labels.path.empty() ? error.what() : bad_labels_reason(labels.path, error.what()));
}

// `labels` must outlive it.
std::unique_ptr<ItemDecoder> Loader::open_decoder(const Item& item, const ImageFile& file,
                                                  std::optional<ReadFile>& labels, FileRecord& record) {
  std::unique_ptr<ItemDecoder> decoder = context_.codecs.open(file.format, file.source, file.companions);
  context_.layers.assign(item, file.format, decoder->info(), record);
  // Only now, as a file that holds no image needs none.
  if (item.labels) {
    const ImageFile mask = labels.emplace(read_labels(*item.labels)).image();
    decoder->open_mask(mask.format, mask.source, mask.companions,
                       is_in_voc_folder(item.labels->path) ? std::optional(kVoidOfVoc) : std::nullopt);
  }
  return decoder;
}

std::optional<OnDevice> Loader::send(const Item& item, Image& image, std::unique_ptr<GpuPlan> plan,
                                     FileRecord& record) try {
  const ImageFile& file = image.file;
  std::optional<ReadFile> labels;
  if (item.labels) {
    const std::unique_ptr<ItemDecoder> decoder = open_decoder(item, file, labels, record);
    const StageTimer timer(context_.request.timeline, stage::kDecode);
    const ImageFile mask = labels->image();
    plan = plan_pair(std::move(plan), *decoder, mask.format, mask.source);
    if (!plan || decoder->rests_on_other_file()) return std::nullopt;
  }
  context_.layers.assign(item, file.format, plan->info, record);
  const FilePool pool = context_.pooling.file_pool_for(plan->info, record);
  if (!plan->parts[0].kept_pages.empty() || !staging_->takes(*plan, pool)) return std::nullopt;
  OnDevice sent;
  if (plan->parts.size() == 1) {
    const StageTimer timer(context_.request.timeline, stage::kDecode);
    plan->once_gathered = image.finish_reading;
    std::shared_ptr<Receipt> receipt = staging_->try_add_part(*plan, 0, pool);
    if (!receipt) leave_slot(image);
    sent.receipts.push_back(receipt ? std::move(receipt) : staging_->add_part(*plan, 0, pool));
  } else {
    sent = send_parts(context_, *plan, staging_->ring());
  }
  record.image = plan->info;
  record.warnings = plan->warnings;
  record.decoded_on_gpu = true;
  return sent;
} catch (const FileError&) {
  return std::nullopt;  // the CPU's decoder words the reason
}

Loaded Loader::decode(const Item& item, const ImageFile& file, FileRecord& record) {
  const auto start = std::chrono::steady_clock::now();
  const CountOptions& options = context_.request.counting;
  std::optional<ReadFile> labels;
  const std::unique_ptr<ItemDecoder> decoder = open_decoder(item, file, labels, record);
  if (labels) {
    const StageTimer timer(context_.request.timeline, stage::kDecode);
    decoder->lay_labels();
  }
  record.image = decoder->info();
  const bool gpu_counts = context_.router.gpu_counts(record.image, staging());
  Loaded loaded;
  if (decoder->parts() > 1 || decoder->stack() != nullptr) {
    count_parts(context_, *decoder, gpu_counts ? &staging_->ring() : nullptr, record);
  } else {
    const StageTimer timer(context_.request.timeline, stage::kDecode);
    Counter& counter = gpu_counts ? static_cast<Counter&>(*staging_) : worker_->cpu;
    if (auto receipt =
            count_part(*decoder, 0, options, counter, context_.pooling.pool_for(record.image, record))) {
      if (gpu_counts) {
        loaded = OnDevice{{std::move(receipt)}};
      } else {
        record.channels = std::move(receipt->counts);
        record.classes = std::move(receipt->classes);
      }
    }
  }
  if (record.stamp && decoder->rests_on_other_file()) record.stamp->companions = kUnknownCompanions;
  leave_out(record.channels, record.image, options);
  for (ClassCounts& of_class : record.classes) leave_out(of_class.channels, record.image, options);
  if (record.image.format.model == ColorModel::rgb_index)
    check_colors(record.channels.at(0).histogram.size());
  if (!record.channels.empty()) relabel(record.image.format, record.channels, options);
  std::ranges::move(decoder->warnings(), std::back_inserter(record.warnings));
  if (!gpu_counts && !context_.cpu_has_counted) context_.cpu_has_counted = true;
  context_.router.note_cpu_decode(
      file, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return loaded;
}

}  // namespace histo
