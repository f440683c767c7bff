#include "pipeline/loader.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <chrono>

#include "codec/jpeg/gpu/parser.hpp"
#include "codec/jpeg/jpeg.hpp"
#include "core/error.hpp"
#include "device/stage_timer.hpp"
#include "io/content_hash.hpp"

namespace histo {
namespace {

// Most files take one read, and little is wasted on one that is no image.
constexpr uint64_t kHeadBytes = uint64_t{256} << 10;
// Larger files are left for their decoders to stream.
constexpr uint64_t kWholeFileBytes = uint64_t{4} << 20;
constexpr uint64_t kGpuJpegBytes = uint64_t{128} << 20;

// The parts of an image that have been counted, up to the first that failed.
struct PartSum {
  ImageCounts counts;
  std::optional<std::string> failure;
};

PartSum operator+(PartSum first, const PartSum& second) {
  if (!first.failure) first.failure = second.failure;
  merge(first.counts, second.counts);
  return first;
}

std::shared_ptr<Receipt> count_part(Decoder& decoder, size_t part, Counter& counter, bool may_pool) {
  counter.begin(decoder.info(), decoder.pixels_in(part), may_pool);
  decoder.decode(part, counter);
  return counter.end();
}

}  // namespace

ScanContext::ScanContext(const ScanRequest& scan_request, DeviceFactory factory)
    : request(scan_request),
      wants_records(!request.sinks.empty()),
      // Class weights need to know which classes each image has.
      may_pool(!wants_records && request.counting.color != ColorMode::index),
      wants_content_hash(std::ranges::any_of(request.sinks, &RecordSink::wants_content_hash)),
      codecs(request.counting, request.run.limits, request.cancel),
      workers(request.run.threads, request.counting, request.cancel),
      gpus(request.run, workers.threads(), std::move(factory), request.timeline) {}

Loader::Loader(ScanContext& context, Ring* ring)
    : context_(context), ring_(ring), worker_(context.workers.borrow()) {
  if (ring == nullptr) return;
  const ScanRequest& request = context.request;
  staging_.emplace(*ring).watch(request.cancel);
  gpu_decodes_ = request.run.decode != DecodeChoice::cpu && request.counting.color != ColorMode::index;
}

std::vector<Ring::Ticket> Loader::flush() {
  return staging_ ? staging_->flush() : std::vector<Ring::Ticket>();
}

std::shared_ptr<Receipt> Loader::load(const Input& input, FileRecord& record) {
  record = {.path = input.path, .root_length = input.root_length};
  if (input.kind == Input::Kind::skipped) {
    if (!input.reason.empty()) record.warnings.push_back(input.reason);
    return nullptr;
  }
  try {
    if (input.kind == Input::Kind::failed) {
      record.stamp = stamp_of(input);  // a cut archive has one
      throw FileError(input.reason);
    }
    if (recall(input, record)) return nullptr;
    std::optional<StageTimer> timer(std::in_place, context_.request.timeline, stage::kRead);
    const OpenInput file = open_input(input);
    record.stamp = file.stamp;
    const Content content = read(*file.bytes, input.path);
    timer.reset();
    if (content.type.is_archive()) {
      record.warnings.emplace_back("archive skipped; name it on the command line to count its images");
    }
    if (!content.type.is_image()) return nullptr;
    std::shared_ptr<Receipt> receipt = count(file, content, record);
    record.outcome = Outcome::counted;
    return receipt;
  } catch (const FileError& error) {
    record = {input.path, input.root_length, Outcome::failed, error.what(), {}, {}, {}, record.stamp};
    return nullptr;
  }
}

bool Loader::recall(const Input& input, FileRecord& record) const {
  RecordCache* cache = context_.request.cache;
  if (cache == nullptr) return false;
  record.stamp = stamp_of(input);
  record.reused = record.stamp && cache->recall(record);
  if (!record.reused) record.stamp.reset();
  return record.reused;
}

std::span<uint8_t> Loader::file_buffer(size_t bytes) {
  if (worker_->file.size() < bytes) worker_->file.resize(bytes);
  return std::span(worker_->file).first(bytes);
}

Loader::Content Loader::read(const ByteSource& source, const std::string& name) {
  const uint64_t size = source.size();
  if (const auto bytes = source.in_memory())
    return {sniff(bytes->first(std::min(size, kSniffBytes)), name), bytes};
  const std::span<uint8_t> head = file_buffer(std::min(size, kHeadBytes));
  source.read_at(0, head);
  const FileType type = sniff(head.first(std::min(size, kSniffBytes)), name);
  const uint64_t most_bytes = gpu_decodes_ && type.format == &kJpegFormat ? kGpuJpegBytes : kWholeFileBytes;
  if (!type.is_image() || size > most_bytes) return {type};
  const std::span<uint8_t> whole = file_buffer(size);
  if (size > head.size()) source.read_at(head.size(), whole.subspan(head.size()));
  return {type, whole};
}

std::shared_ptr<Receipt> Loader::count(const OpenInput& file, Content content, FileRecord& record) {
  const ByteSource& source = *file.bytes;
  const Format& format = *content.type.format;
  if (context_.wants_content_hash) {
    record.content_hash = content.bytes ? hash_of(MemorySource(*content.bytes)) : hash_of(source);
  }
  if (!content.bytes) return decode(format, source, file.sidecars, record);
  if (gpu_decodes_ && &format == &kJpegFormat && file.sidecars.empty()) {
    if (auto receipt = stage_jpeg(*content.bytes, record)) return receipt;
  }
  return decode(format, MemorySource(*content.bytes), file.sidecars, record);
}

std::shared_ptr<Receipt> Loader::stage_jpeg(Bytes file, FileRecord& record) {
  const std::optional<jpeg::Frame> frame = jpeg::parse_frame(file);
  if (!frame) return nullptr;
  // The CPU's decoder words the refusal of a file that is past a limit, or near enough to need its judgement.
  const Limits& limits = context_.request.run.limits;
  const uint64_t pixels = uint64_t{frame->width} * frame->height;
  if (pixels > limits.pixels || frame->component_count > limits.bands ||
      file.size() > limits.image_memory / 2) {
    return nullptr;
  }
  const StageTimer timer(context_.request.timeline, stage::kDecode);
  record.image = {jpeg::counted_format(*frame, context_.request.counting.color), frame->width, frame->height};
  std::shared_ptr<Receipt> receipt = staging_->add_jpeg(*frame, record.image.format, file, context_.may_pool);
  record.decoded_on_gpu = receipt != nullptr;
  return receipt;
}

bool Loader::gpu_counts(const ImageInfo& image) const {
  return staging_ && !context_.gpus.is_optional() && !image.is_masked && staging_->takes(image.format);
}

std::shared_ptr<Receipt> Loader::decode(const Format& format, const ByteSource& source,
                                        const Sidecars& sidecars, FileRecord& record) {
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<Decoder> decoder = context_.codecs.open(format, source, sidecars);
  record.image = decoder->info();
  const bool on_gpu = gpu_counts(record.image);
  std::shared_ptr<Receipt> receipt;
  if (decoder->parts() == 1) {
    const StageTimer timer(context_.request.timeline, stage::kDecode);
    Counter& counter = on_gpu ? static_cast<Counter&>(*staging_) : worker_->cpu;
    receipt = count_part(*decoder, 0, counter, context_.may_pool);
  } else {
    receipt = decode_in_parallel(*decoder);
  }
  record.warnings = decoder->warnings();
  if (!on_gpu && !context_.cpu_has_counted) context_.cpu_has_counted = true;
  if (&format == &kJpegFormat && context_.gpus.is_undecided() &&
      (!source.in_memory() || jpeg::parse_frame(*source.in_memory()))) {
    context_.seconds_on_plain_jpegs +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return receipt;
}

std::shared_ptr<Receipt> Loader::decode_in_parallel(Decoder& decoder) {
  const bool on_gpu = gpu_counts(decoder.info());
  std::atomic<size_t> a_failed_part = decoder.parts();
  const auto add_part = [&](const tbb::blocked_range<size_t>& one, const PartSum& nothing) -> PartSum {
    if (one.begin() > a_failed_part) return nothing;
    const StageTimer timer(context_.request.timeline, stage::kDecode);
    Loader helper(context_, on_gpu ? ring_ : nullptr);
    try {
      Counter& counter = on_gpu ? static_cast<Counter&>(*helper.staging_) : helper.worker_->cpu;
      const std::shared_ptr<Receipt> receipt = count_part(decoder, one.begin(), counter, false);
      std::ranges::for_each(helper.flush(), Ring::await);
      return {std::move(receipt->counts)};
    } catch (const FileError& error) {
      a_failed_part = one.begin();
      return {.failure = error.what()};
    }
  };
  // In a fixed order, so that neither float sums nor the reason for a failure depend on the threads.
  PartSum sum = tbb::this_task_arena::isolate([&] {
    return tbb::parallel_deterministic_reduce(tbb::blocked_range<size_t>(0, decoder.parts(), 1), PartSum{},
                                              add_part,
                                              [](const PartSum& a, const PartSum& b) { return a + b; });
  });
  if (tbb::is_current_task_group_canceling()) throw Cancelled();
  if (sum.failure) throw FileError(*sum.failure);
  auto receipt = std::make_shared<Receipt>();
  receipt->counts = std::move(sum.counts);
  return receipt;
}

}  // namespace histo
