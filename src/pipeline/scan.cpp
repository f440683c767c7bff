// The oneTBB pipeline: take files, load them, let the GPU finish, settle the records, collect them in order.

#include "pipeline/scan.hpp"

#include <tbb/parallel_for_each.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <chrono>
#include <deque>

#include "core/classes.hpp"
#include "core/error.hpp"
#include "core/even_bins.hpp"
#include "core/memory_budget.hpp"
#include "core/tally.hpp"
#include "device/stage_timer.hpp"
#include "pipeline/loader.hpp"

namespace histo {
namespace {

using Clock = std::chrono::steady_clock;

// Records are collected in order, so this is how far the others can run ahead of one slow file.
constexpr size_t kJobsPerThread = 16;
// Enough parcels for all streams of a GPU.
constexpr size_t kMostJobsOnGpu = 1024;
// What the jobs between loading and collecting may hold: their counts, and members that a GPU may give back.
constexpr uint64_t kBacklogBytesPerThread = uint64_t{16} << 20;
constexpr uint64_t kBacklogBytesOnGpu = uint64_t{512} << 20;
constexpr uint64_t kCachedCountBytes = uint64_t{96} << 10;
// A job that is taking this long has met larger files than its size was chosen for.
constexpr double kSecondsBeforeSharing = 2 * Pace::kGpuJobSeconds;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

uint64_t bytes_of_counts(const FileRecord& record) {
  uint64_t bytes = 0;
  const auto add = [&bytes](const ImageCounts& channels) {
    for (const ChannelCounts& channel : channels)
      bytes += sizeof channel + (channel.histogram.size() + channel.in_range.size()) * sizeof(Bin);
  };
  add(record.channels);
  for (const PackedChannel& channel : record.packed_bins) bytes += channel.histograms.size();
  for (const ClassCounts& of_class : record.classes) add(of_class.channels);
  return bytes;
}

// Consecutive files, which travel through the pipeline together.
struct Job {
  std::vector<Entry> inputs;
  Ring* ring = nullptr;
  std::vector<FileRecord> records;
  std::vector<Loaded> loaded;
  std::mutex tickets_mutex;
  std::vector<Ring::Ticket> tickets;
  std::vector<std::function<void()>> sink_steps;
  uint64_t charged_bytes = 0;  // its part of the backlog

  bool is_back_from_gpu() const {
    return std::ranges::all_of(tickets, Ring::is_done) && std::ranges::all_of(loaded, [](const Loaded& file) {
             const OnDevice* sent = std::get_if<OnDevice>(&file);
             return sent == nullptr || std::ranges::all_of(sent->tickets, Ring::is_done);
           });
  }

  uint64_t held_bytes() const {
    uint64_t bytes = 0;
    for (const Entry& input : inputs) bytes += listed(input).held_bytes;
    for (const FileRecord& record : records) bytes += bytes_of_counts(record);
    return bytes;
  }
};

// One that is refused by name or by its first bytes is refused in the same words from those alone.
bool may_be_image(Bytes head, std::string_view path) try {
  return sniff(head.first(std::min(head.size(), kSniffBytes)), path).is_image();
} catch (const FileError&) {
  return false;
}

using Token = std::shared_ptr<Job>;
using Jobs = std::vector<Token>;

class Scan {
 public:
  Scan(const ScanRequest& request, const DeviceFactory& factory)
      : request_(request),
        listing_(inputs_of(request), request.run.limits, request.cancel, memory_),
        inputs_(listing_, request.timeline),
        context_(request, factory, memory_),
        tally_(request.counting) {}

  Result run() {
    context_.workers.arena().execute([this] { run_stages(); });
    context_.workers.drain(tally_.totals());
    context_.gpus.drain(request_.counting, context_.pooling.reader(tally_.totals()));
    Result result = tally_.take_result();
    context_.gpus.describe(context_.cpu_has_counted, result.run);
    result.run.has_shared_out = listing_.has_shared_out();
    result.run.seconds = seconds_since(start_);
    return result;
  }

 private:
  void run_stages() {
    constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
    constexpr auto kParallel = tbb::filter_mode::parallel;
    // After an exception, oneTBB drops the items that wait at a stage without destroying them. So it gets
    // only pointers, into a ring that turns as the last stage ends.
    struct Turn {
      Token job;
      Jobs finished;
    };
    std::vector<Turn> turns(context_.workers.threads() * kJobsPerThread);
    size_t taken = 0;
    const auto take_files = [&](tbb::flow_control& flow) {
      Turn* turn = &turns[taken++ % turns.size()];
      turn->job = take(flow);
      return turn;
    };
    const auto load_job = [this](Turn* turn) {
      load(*turn->job);
      return turn;
    };
    const auto pass_on = [this](Turn* turn) {
      turn->finished = finished_jobs(std::move(turn->job));
      return turn;
    };
    const auto settle_jobs = [this](Turn* turn) {
      // A batch brings many jobs back at once.
      tbb::this_task_arena::isolate(
          [&] { tbb::parallel_for_each(turn->finished, [this](const Token& job) { settle(*job); }); });
      return turn;
    };
    const auto collect_jobs = [this](Turn* turn) {
      for (const Token& job : std::exchange(turn->finished, {})) collect(*job);
    };
    tbb::parallel_pipeline(turns.size(), tbb::make_filter<void, Turn*>(kInOrder, take_files) &
                                             tbb::make_filter<Turn*, Turn*>(kParallel, load_job) &
                                             tbb::make_filter<Turn*, Turn*>(kInOrder, pass_on) &
                                             tbb::make_filter<Turn*, Turn*>(kParallel, settle_jobs) &
                                             tbb::make_filter<Turn*, void>(kInOrder, collect_jobs));
  }

  // A job without files holds a place in the pipeline, and so stalls it, or makes way for jobs on a GPU.
  Token take(tbb::flow_control& flow) {
    context_.stop_if_cancelled();
    auto job = std::make_shared<Job>();
    const Router::JobRoute route = context_.router.next_job(inputs_.status());
    const uint64_t most_bytes = context_.workers.threads() * kBacklogBytesPerThread +
                                (route.ring != nullptr ? kBacklogBytesOnGpu : 0);
    if (backlog_bytes_ > most_bytes) return job;
    job->ring = route.ring;
    job->inputs = inputs_.take(route.files);
    if (!job->inputs.empty()) {
      ++jobs_not_passed_on_;
    } else if (jobs_not_passed_on_ == 0) {
      flow.stop();
    }
    return job;
  }

  void charge(Job& job) {
    const uint64_t bytes = job.held_bytes();
    backlog_bytes_ += bytes - std::exchange(job.charged_bytes, bytes);
  }

  void load(Job& job) {
    if (job.inputs.empty()) return;
    job.records.resize(job.inputs.size());
    job.loaded.resize(job.inputs.size());
    load_files(job, 0, job.inputs.size());
    charge(job);
  }

  void load_files(Job& job, size_t first, size_t end) {
    size_t next = first;
    {
      const auto start = Clock::now();
      Loader loader(context_, job.ring);
      do {
        context_.stop_if_cancelled();
        job.loaded[next] = loader.load(job.inputs[next], job.records[next]);
      } while (++next < end && (next + 1 == end || seconds_since(start) < kSecondsBeforeSharing));
      const std::vector<Ring::Ticket> tickets = loader.flush();
      context_.router.note_job({job.ring, next - first}, seconds_since(start), loader.bytes_staged());
      const std::lock_guard lock(job.tickets_mutex);
      job.tickets.insert(job.tickets.end(), tickets.begin(), tickets.end());
    }
    if (next == end) return;
    const size_t middle = (next + end) / 2;
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_invoke([&] { load_files(job, next, middle); }, [&] { load_files(job, middle, end); });
    });
    context_.stop_if_cancelled();
  }

  // Holds jobs back while the GPU has them, so that no thread sits waiting for it.
  Jobs finished_jobs(Token loaded) {
    const bool must_make_way = loaded->inputs.empty() || on_gpu_.size() >= kMostJobsOnGpu;
    if (loaded->inputs.empty()) {
      context_.gpus.flush();
    } else {
      on_gpu_.push_back(std::move(loaded));
    }
    Jobs finished;
    while (!on_gpu_.empty() && ((must_make_way && finished.empty()) || on_gpu_.front()->is_back_from_gpu())) {
      finished.push_back(std::move(on_gpu_.front()));
      on_gpu_.pop_front();
    }
    jobs_not_passed_on_ -= finished.size();
    return finished;
  }

  // A few records at a time go all the way, so that their histograms stay in the cache.
  void settle(Job& job) {
    const Workers::Loan worker = context_.workers.borrow();
    const std::span records(job.records);
    uint64_t bytes = 0;
    for (size_t first = 0, end = 0; end < records.size();) {
      complete(job, end);
      bytes += bytes_of_counts(records[end++]);
      if (bytes < kCachedCountBytes && end < records.size()) continue;
      const std::span some = records.subspan(first, end - first);
      for (RecordSink* sink : request_.sinks) job.sink_steps.push_back(sink->prepare(some));
      for (FileRecord& record : some) add_up(record, worker->totals);
      first = end;
      bytes = 0;
    }
    std::ranges::for_each(job.tickets, Ring::await);
    if (job.ring != nullptr)
      job.ring->pools().make_room(request_.counting, context_.pooling.reader(worker->totals));
    job.inputs.clear();
    job.loaded.clear();
    job.tickets.clear();
    charge(job);
  }

  // With what a device has counted, or given back.
  void complete(Job& job, size_t number) {
    FileRecord& record = job.records[number];
    if (OnDevice* sent = std::get_if<OnDevice>(&job.loaded[number])) {
      for (const Ring::Ticket& ticket : job.tickets) Ring::await_receipt(ticket, *sent->receipts.front());
      if (const std::shared_ptr<Receipt> receipt = sent->sum()) {
        record.channels = std::move(receipt->counts);
        record.classes = std::move(receipt->classes);
        record.packed_bins = std::move(receipt->packed_bins);
        record.pixels_in_classes = receipt->pixels_in_classes;
        leave_out(record.channels, record.image, request_.counting);
        for (ClassCounts& own : record.classes) leave_out(own.channels, record.image, request_.counting);
        relabel(record.image.format, record.channels, request_.counting);
      } else {
        Loader(context_, nullptr).load_on_cpu(job.inputs[number], record);
      }
    }
    if (record.channels.size() == 1 && !record.image.channel_names.empty())
      record.channels[0].labels.add(record.image.channel_names);
  }

  void add_up(FileRecord& record, Totals& totals) const {
    record.packed_bins.clear();
    if (record.outcome != Outcome::counted || has_large_totals(record)) return;
    const GroupKey key(record);
    totals.add_images(key, 1);
    totals.add_own_bins(key, record.channels);
    // A store may yet want to write a reused record again.
    if (keeps_counts_ || record.reused) return;
    for (ChannelCounts& channel : record.channels) channel = {.moments = channel.moments};
    record.classes.clear();
  }

  // Too large for each thread to have its own.
  static bool has_large_totals(const FileRecord& record) {
    return record.image.format.is_wide() && record.image.format.channels > 4;
  }

  void collect(Job& job) {
    context_.stop_if_cancelled();
    const StageTimer timer(request_.timeline, stage::kCollect);
    for (const FileRecord& record : job.records) {
      if (has_large_totals(record)) {
        tally_.add(record);
        continue;
      }
      tally_.add_outcome(record);
      // Floating-point sums depend on their order.
      if (record.outcome == Outcome::counted && record.image.format.is_wide())
        tally_.totals().add_moments(GroupKey(record), record.channels);
    }
    for (const auto& step : job.sink_steps) {
      if (step) step();
    }
    for (RecordSink* sink : request_.sinks) sink->flush();
    backlog_bytes_ -= job.charged_bytes;
    files_done_ += job.records.size();
    if (!request_.on_progress) return;
    const LookAhead::Status status = inputs_.status();
    request_.on_progress({files_done_, status.found, status.all_found, seconds_since(start_)});
  }

  const Clock::time_point start_ = Clock::now();
  const ScanRequest& request_;
  const std::shared_ptr<MemoryBudget> memory_ =
      std::make_shared<MemoryBudget>(request_.run.limits.image_memory);
  Listing listing_;
  LookAhead inputs_;  // before the context, so that it lists while CUDA starts
  ScanContext context_;
  const bool keeps_counts_ = std::ranges::any_of(request_.sinks, &RecordSink::reads_counts_in_order);
  std::deque<Token> on_gpu_;
  std::atomic<size_t> jobs_not_passed_on_ = 0;
  std::atomic<uint64_t> backlog_bytes_ = 0;
  uint64_t files_done_ = 0;
  Tally tally_;
};

}  // namespace

InputSpec inputs_of(const ScanRequest& request) {
  InputSpec inputs = request.inputs;
  inputs.cache = request.cache;
  inputs.has_image_name = has_image_name;
  inputs.may_be_image = may_be_image;
  inputs.layers_from = request.counting.layers_from;
  inputs.finds_masks = request.counting.has_mask && inputs.choice.mask.empty();
  return inputs;
}

void ScanContext::stop_if_cancelled() const {
  if ((request.cancel != nullptr && *request.cancel) || tbb::is_current_task_group_canceling())
    throw Cancelled();
}

Result scan_on(const DeviceFactory& factory, const ScanRequest& request) {
  const InputOptions& choice = request.inputs.choice;
  if (request.counting.has_mask && !request.counting.by_class && choice.mask.empty() &&
      choice.mask_layer.empty()) {
    throw UsageError("the other side was counted under masks: name this one's with --mask or --mask-layer");
  }
  EvenBins::requested({}, request.counting);  // refuses bad bins before the work, not after it
  return Scan(request, factory).run();
}

Result scan(const ScanRequest& request) { return scan_on(open_gpus, request); }

}  // namespace histo
