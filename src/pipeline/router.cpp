#include "pipeline/router.hpp"

#include <chrono>

#include "codec/gather.hpp"
#include "io/cores.hpp"

namespace histo {
namespace {

// What a core does in a second: copying into a slot, and at best decoding compressed data.
constexpr double kStagedBytesASecond = 5e9;
constexpr double kDecodedBytesASecond = 2e8;
// With such a file for each thread, the first trial would come when much of the work is done.
constexpr double kSecondsOfLargeFile = 0.25;
// A plan costs microseconds, so of images that decode faster than this only some are planned as a trial.
constexpr double kSecondsForEachTrial = 5e-3;

}  // namespace

Router::Router(Gpus& gpus, const Codecs& codecs, const CountOptions& counting, const RunOptions& run,
               unsigned threads, double seconds_worth_a_gpu)
    : gpus_(gpus),
      codecs_(codecs),
      counting_(counting),
      gpu_may_decode_(run.decode != DecodeChoice::cpu),
      threads_(threads),
      seconds_worth_a_gpu_(seconds_worth_a_gpu),
      is_undecided_(gpus.are_optional() && gpu_may_decode_) {}

Router::JobRoute Router::next_job(const LookAhead::Status& listing) {
  const auto files_left = static_cast<double>(listing.waiting + listing.to_come);
  if (is_undecided_ && files_loaded_ != 0 &&
      is_worth_a_gpu(seconds_saved_ / static_cast<double>(files_loaded_) * files_left)) {
    is_undecided_ = false;
    gpus_.start();
  }
  Ring* ring = gpus_.least_busy_ring();
  const size_t files = ring != nullptr ? gpu_pace_.files_in_next_job(ring->settings().slot_bytes)
                                       : cpu_pace_.files_in_next_job(0);
  // Jobs shrink toward the end, so that the threads finish together.
  return {ring, listing.all_found ? std::min<size_t>(files, listing.waiting / threads_ + 1) : files};
}

void Router::note_job(const JobRoute& route, double seconds, uint64_t bytes_staged) {
  (route.ring != nullptr ? gpu_pace_ : cpu_pace_).record(route.files, seconds, bytes_staged);
  files_loaded_ += route.files;
}

uint64_t Router::whole_file_bytes(const Format& format, const Ring* ring) const {
  const bool may_go_to_gpu = ring != nullptr && gpu_may_decode_ && format.gpu != nullptr;
  return may_go_to_gpu ? format.gpu->whole_file_bytes : kCpuWholeFileBytes;
}

// That spares a copy, but takes longer than one unless the slots stay in the cache.
bool Router::reads_into_slot(const Ring& ring, uint64_t file_bytes) const {
  const uint64_t slots = gpus_.rings().size() * ring.settings().slots * ring.settings().slot_bytes;
  return file_bytes <= kCachedFileBytes && slots <= shared_cache_bytes() / 4 * 3;
}

std::unique_ptr<GpuPlan> Router::plan_for(const ImageFile& file) const {
  return gpu_may_decode_ ? codecs_.plan(file.format, file.source, file.companions) : nullptr;
}

Ring* Router::ring_for_huge(const ImageFile& file) {
  const double seconds = static_cast<double>(file.source.size()) / kDecodedBytesASecond;
  if (!gpus_.are_optional() || file.format.gpu == nullptr || seconds < kSecondsOfLargeFile ||
      !is_worth_a_gpu(seconds_of_large_files_ += seconds))
    return nullptr;
  const std::unique_ptr<GpuPlan> plan = plan_for(file);
  Ring* ring = nullptr;
  // Without scratch memory there is nothing to decode.
  if (plan && plan->parts.front().scratch_bytes != 0) {
    is_undecided_ = false;
    gpus_.start().wait();
    ring = gpus_.least_busy_ring();
  }
  // Or every later file would be planned in vain.
  if (ring == nullptr) seconds_of_large_files_ = 0;
  return ring;
}

Router::Route Router::route(const ImageFile& file, const StagingCounter* staging) {
  std::unique_ptr<GpuPlan> plan = staging != nullptr ? plan_for(file) : nullptr;
  if (!plan) return {};
  // Rather than wait for the GPU, half of the threads decode beside it. The others keep it fed.
  if (gpus_.are_optional() && plan->parts.size() == 1 && staging->ring().is_backed_up()) {
    const bool is_cpus_turn = cpu_turns_++ < threads_ / 2;
    CpuTurn turn(&cpu_turns_);
    if (is_cpus_turn) return {nullptr, std::move(turn)};
  }
  return {std::move(plan)};
}

bool Router::gpu_counts(const ImageInfo& image, const StagingCounter* staging) const {
  // Counting is a small part of decoding, so it alone is worth a GPU only to those who ask for one.
  return staging != nullptr && !gpus_.are_optional() && !image.is_masked && !counting_.has_mask &&
         staging->takes(image.format);
}

void Router::note_cpu_decode(const ImageFile& file, double seconds) {
  if (!is_undecided_ || file.format.gpu == nullptr) return;
  thread_local double since_trial = 0;
  since_trial += seconds;
  if (since_trial < kSecondsForEachTrial) return;

  const auto start = std::chrono::steady_clock::now();
  // A file that is streamed would have been read whole for the GPU, and cannot be judged here.
  const bool is_unread = !file.source.in_memory() && file.source.size() <= file.format.gpu->whole_file_bytes;
  if (is_unread || plan_for(file)) {
    const double staging = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() +
                           static_cast<double>(file.source.size()) / kStagedBytesASecond;
    seconds_saved_ += since_trial * std::max(0.0, 1 - staging / seconds);
  }
  since_trial = 0;
}

}  // namespace histo
