#include "store/replay.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <chrono>

#include "core/error.hpp"
#include "core/tally.hpp"

namespace histo {
namespace {

// Packed bytes. Unpacked they are a dozen times as many, and should still fit in a core's cache.
constexpr size_t kBatchBytes = size_t{64} << 10;

struct Batch {
  std::vector<StoredFile> files;
  std::vector<FileRecord> records;
  std::vector<std::function<void()>> deliveries;
};

class TallySink : public RecordSink {
 public:
  explicit TallySink(const CountOptions& options) : tally_(options) {}

  std::function<void()> prepare(std::span<const FileRecord> records) override {
    return [this, records] {
      for (const FileRecord& record : records) tally_.add(record);
    };
  }
  Result take_result() { return tally_.take_result(); }

 private:
  Tally tally_;
};

}  // namespace

void replay_records(Store& store, std::span<RecordSink* const> sinks, const std::atomic<bool>* cancel) {
  // oneTBB would leak the batches that wait at a stage when an exception ends it, so they are kept here.
  using Token = Batch*;
  std::vector<Batch> batches(2 * static_cast<size_t>(tbb::this_task_arena::max_concurrency()));
  size_t fetched = 0;
  const std::vector<int64_t> ids = store.files().ids_in_input_order();
  auto next = ids.begin();
  const auto fetch = [&](tbb::flow_control& control) {
    if (cancel != nullptr && *cancel) throw Cancelled();
    if (next == ids.end()) control.stop();
    Token batch = &batches[fetched++ % batches.size()];
    for (size_t bytes = 0; next != ids.end() && bytes < kBatchBytes; ++next) {
      std::optional<StoredFile> file = store.files().read_unverified(*next);
      if (!file) store.files().refuse_as_damaged();
      bytes += sizeof(StoredFile) + batch->files.emplace_back(std::move(*file)).counts.size();
    }
    return batch;
  };
  const auto prepare = [&](Token batch) {
    batch->records.reserve(batch->files.size());
    for (StoredFile& file : batch->files) {
      auto record = unpack(std::move(file));
      if (!record) store.files().refuse_as_damaged();
      batch->records.push_back(std::move(*record));
    }
    for (RecordSink* sink : sinks) batch->deliveries.push_back(sink->prepare(batch->records));
    return batch;
  };
  const auto deliver = [](Token batch) {
    for (const auto& delivery : batch->deliveries) delivery();
    *batch = {};
  };
  tbb::parallel_pipeline(batches.size(),
                         tbb::make_filter<void, Token>(tbb::filter_mode::serial_in_order, fetch) &
                             tbb::make_filter<Token, Token>(tbb::filter_mode::parallel, prepare) &
                             tbb::make_filter<Token, void>(tbb::filter_mode::serial_in_order, deliver));
}

Result replay(Store& store, std::span<RecordSink* const> sinks, const std::atomic<bool>* cancel) {
  const auto start = std::chrono::steady_clock::now();
  TallySink tally(store.settings().options);
  std::vector<RecordSink*> all(sinks.begin(), sinks.end());
  all.push_back(&tally);
  replay_records(store, all, cancel);
  Result result = tally.take_result();
  result.run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace histo
