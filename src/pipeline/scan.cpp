// The oneTBB pipeline: take files, load them, let the GPU finish, settle the records, collect them in order.

#include "pipeline/scan.hpp"

#include <tbb/parallel_for_each.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <chrono>
#include <deque>

#include "core/error.hpp"
#include "core/even_bins.hpp"
#include "core/tally.hpp"
#include "device/stage_timer.hpp"
#include "pipeline/loader.hpp"
#include "pipeline/look_ahead.hpp"
#include "pipeline/pace.hpp"
#include "pipeline/scan_on.hpp"

namespace histo {
namespace {

using Clock = std::chrono::steady_clock;

// Records are collected in order, so this is how far the others can run ahead of one slow file.
constexpr size_t kJobsPerThread = 16;
// A job that is taking this long has met larger files than its size was chosen for.
constexpr double kSecondsBeforeSharing = 2 * Pace::kGpuJobSeconds;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Consecutive files, which travel through the pipeline together.
struct Job {
  std::vector<Input> inputs;
  Ring* ring = nullptr;
  std::vector<FileRecord> records;
  std::vector<std::shared_ptr<Receipt>> receipts;
  std::mutex tickets_mutex;
  std::vector<Ring::Ticket> tickets;
  std::vector<std::function<void()>> sink_steps;
};
using Token = std::shared_ptr<Job>;
using Jobs = std::vector<Token>;

class Scan {
 public:
  Scan(const ScanRequest& request, const DeviceFactory& factory)
      : request_(request),
        inputs_(list_inputs(request.inputs, request.run.limits, request.cancel), request.timeline),
        context_(request, factory),
        tally_(request.counting) {}

  Result run() {
    context_.workers.arena().execute([this] {
      run_stages();
      const Jobs last(on_gpu_.begin(), on_gpu_.end());
      tbb::parallel_for_each(last, [this](const Token& job) { settle(*job); });
      for (const Token& job : last) collect(*job);
    });
    context_.workers.drain(tally_.totals());
    context_.gpus.drain(request_.counting, tally_.totals());
    Result result = tally_.result();
    context_.gpus.describe(context_.cpu_has_counted, result.run);
    result.run.seconds = seconds_since(start_);
    return result;
  }

 private:
  void run_stages() {
    constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
    constexpr auto kParallel = tbb::filter_mode::parallel;
    const auto take_files = [this](tbb::flow_control& flow) { return take(flow); };
    const auto load_job = [this](Token job) {
      load(*job);
      return job;
    };
    const auto pass_on = [this](Token job) { return finished_jobs(std::move(job)); };
    const auto settle_jobs = [this](Jobs jobs) {
      for (const Token& job : jobs) settle(*job);
      return jobs;
    };
    const auto collect_jobs = [this](const Jobs& jobs) {
      for (const Token& job : jobs) collect(*job);
    };
    tbb::parallel_pipeline(context_.workers.threads() * kJobsPerThread,
                           tbb::make_filter<void, Token>(kInOrder, take_files) &
                               tbb::make_filter<Token, Token>(kParallel, load_job) &
                               tbb::make_filter<Token, Jobs>(kInOrder, pass_on) &
                               tbb::make_filter<Jobs, Jobs>(kParallel, settle_jobs) &
                               tbb::make_filter<Jobs, void>(kInOrder, collect_jobs));
  }

  void stop_if_cancelled() const {
    if ((request_.cancel != nullptr && *request_.cancel) || tbb::is_current_task_group_canceling())
      throw Cancelled();
  }

  Token take(tbb::flow_control& flow) {
    stop_if_cancelled();
    const LookAhead::Status status = inputs_.status();
    const unsigned threads = context_.workers.threads();
    if (const uint64_t loaded = files_loaded_; loaded != 0) {
      const double seconds_a_file = context_.seconds_on_plain_jpegs / static_cast<double>(loaded);
      context_.gpus.consider(seconds_a_file * static_cast<double>(status.waiting) / threads);
    }
    auto job = std::make_shared<Job>();
    job->ring = context_.gpus.choose_ring();
    size_t files =
        pace_of(*job).files_in_next_job(job->ring != nullptr ? job->ring->settings().slot_bytes : 0);
    // Every thread gets a share. On the CPU jobs shrink toward the end, so that the threads finish together;
    // a GPU takes nearly as long for a small batch as for a full one.
    const uint64_t to_share = job->ring != nullptr ? status.found : status.waiting;
    if (status.all_found) files = std::min<size_t>(files, to_share / threads + 1);
    job->inputs = inputs_.take(files);
    if (job->inputs.empty()) flow.stop();
    return job;
  }

  Pace& pace_of(const Job& job) { return job.ring != nullptr ? gpu_pace_ : cpu_pace_; }

  void load(Job& job) {
    job.records.resize(job.inputs.size());
    job.receipts.resize(job.inputs.size());
    load_files(job, 0, job.inputs.size());
  }

  void load_files(Job& job, size_t first, size_t end) {
    size_t next = first;
    {
      const auto start = Clock::now();
      Loader loader(context_, job.ring);
      do {
        stop_if_cancelled();
        job.receipts[next] = loader.load(job.inputs[next], job.records[next]);
      } while (++next < end && (next + 1 == end || seconds_since(start) < kSecondsBeforeSharing));
      const std::vector<Ring::Ticket> tickets = loader.flush();
      pace_of(job).record(next - first, seconds_since(start), loader.bytes_staged());
      files_loaded_ += next - first;
      const std::lock_guard lock(job.tickets_mutex);
      job.tickets.insert(job.tickets.end(), tickets.begin(), tickets.end());
    }
    if (next == end) return;
    const size_t middle = (next + end) / 2;
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_invoke([&] { load_files(job, next, middle); }, [&] { load_files(job, middle, end); });
    });
    stop_if_cancelled();
  }

  // Holds jobs back while the GPU has them, so that no thread sits waiting for it.
  Jobs finished_jobs(Token loaded) {
    on_gpu_.push_back(std::move(loaded));
    Jobs finished;
    while (!on_gpu_.empty() && (on_gpu_.size() > context_.workers.threads() * kJobsPerThread ||
                                std::ranges::all_of(on_gpu_.front()->tickets, Ring::is_done))) {
      finished.push_back(std::move(on_gpu_.front()));
      on_gpu_.pop_front();
    }
    return finished;
  }

  void settle(Job& job) {
    std::ranges::for_each(job.tickets, Ring::await);
    for (size_t i = 0; i < job.records.size(); ++i) {
      FileRecord& record = job.records[i];
      if (job.receipts[i] && job.receipts[i]->rejected) {
        job.receipts[i] = Loader(context_, nullptr).load(job.inputs[i], record);
      }
      if (!job.receipts[i]) continue;
      record.channels = std::move(job.receipts[i]->counts);
      leave_out(record.channels, record.image, request_.counting);
    }
    job.inputs.clear();
    job.receipts.clear();
    for (RecordSink* sink : request_.sinks) job.sink_steps.push_back(sink->prepare(job.records));

    const Workers::Loan worker = context_.workers.borrow();
    for (const FileRecord& record : job.records) {
      if (record.outcome != Outcome::counted || is_summed_in_order(record)) continue;
      if (record.channels.empty()) {
        worker->totals.add_images(record.image.format, 1);
      } else {
        worker->totals.add_image(record.image.format, record.channels);
      }
    }
  }

  // Floating-point sums depend on their order.
  static bool is_summed_in_order(const FileRecord& record) { return record.image.format.is_wide(); }

  void collect(Job& job) {
    stop_if_cancelled();
    const StageTimer timer(request_.timeline, stage::kCollect);
    for (const FileRecord& record : job.records) {
      if (is_summed_in_order(record)) {
        tally_.add(record);
      } else {
        tally_.add_outcome(record);
      }
    }
    for (const auto& step : job.sink_steps) {
      if (step) step();
    }
    files_done_ += job.records.size();
    if (!request_.on_progress) return;
    const LookAhead::Status status = inputs_.status();
    request_.on_progress({files_done_, status.found, status.all_found, seconds_since(start_)});
  }

  const Clock::time_point start_ = Clock::now();
  const ScanRequest& request_;
  LookAhead inputs_;  // before the context, so that it lists while CUDA starts
  ScanContext context_;
  std::deque<Token> on_gpu_;
  Pace cpu_pace_;
  Pace gpu_pace_;
  std::atomic<uint64_t> files_loaded_ = 0;
  uint64_t files_done_ = 0;
  Tally tally_;
};

}  // namespace

Result scan_on(const DeviceFactory& factory, const ScanRequest& request) {
  EvenBins::requested({}, request.counting);  // refuses bad bins before the work, not after it
  return Scan(request, factory).run();
}

Result scan(const ScanRequest& request) { return scan_on(open_gpus, request); }

}  // namespace histo
