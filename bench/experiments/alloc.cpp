#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <cstring>
#include <future>
#include <latch>
#include <optional>

#include "bench/experiments/experiments.hpp"
#include "bench/gpu/seam.hpp"
#include "bench/harness/present.hpp"

namespace histo::bench::alloc {
namespace {

constexpr size_t kSmallest = 8;
constexpr size_t kLargest = 8 * kMiB;
constexpr size_t kMostLiveBlocks = 16;
// Much longer than threads take to wake, so that they really contend.
constexpr double kSecondsAThread = 0.002;

struct Contender {
  const char* name;
  std::optional<CudaMemory> memory;
};

constexpr std::array<Contender, 5> kContenders{{{"malloc", std::nullopt},
                                                {"cudaMalloc", CudaMemory::device},
                                                {"cudaMallocHost", CudaMemory::pinned},
                                                {"cudaMallocManaged", CudaMemory::managed},
                                                {"cudaMallocAsync", CudaMemory::pooled}}};

Allocator host_allocator() {
  return {.allocate = [](size_t bytes) { return std::malloc(bytes); },
          .release = [](void* block) { std::free(block); },
          .finish = [] {},
          .copy = [](void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }};
}

// Rounds of allocating a few blocks and releasing them, on some threads at once.
class Churn {
 public:
  Churn(Allocator allocator, size_t bytes, size_t threads, std::function<void()> start_thread)
      : allocator_(std::move(allocator)),
        bytes_(bytes),
        start_thread_(std::move(start_thread)),
        blocks_(threads, std::vector<void*>(std::clamp<size_t>(kLargest / bytes, 1, kMostLiveBlocks))) {}

  // The seconds that a thread takes for one allocation and its release.
  double run() {
    std::latch ready(blocks_.size());
    std::vector<std::future<double>> threads;
    threads.reserve(blocks_.size());
    for (std::vector<void*>& blocks : blocks_) {
      threads.push_back(std::async(std::launch::async, [&] { return run_thread(blocks, ready); }));
    }
    double sum = 0;
    for (std::future<double>& thread : threads) sum += thread.get();
    return sum / threads.size();
  }

  // The blocks of each thread's last round lay apart, and a block keeps what is written to its end.
  bool is_right() {
    for (const std::vector<void*>& blocks : blocks_) {
      std::vector<uintptr_t> addresses;
      addresses.reserve(blocks.size());
      for (void* block : blocks) addresses.push_back(reinterpret_cast<uintptr_t>(block));
      std::ranges::sort(addresses);
      const auto overlap = [&](uintptr_t first, uintptr_t second) { return second - first < bytes_; };
      if (addresses.front() == 0 || std::ranges::adjacent_find(addresses, overlap) != addresses.end())
        return false;
    }
    const uint64_t written = 0x0123'4567'89AB'CDEF;
    uint64_t read = 0;
    auto* block = static_cast<uint8_t*>(allocator_.allocate(bytes_));
    allocator_.finish();
    allocator_.copy(block + bytes_ - sizeof written, &written, sizeof written);
    allocator_.copy(&read, block + bytes_ - sizeof read, sizeof read);
    allocator_.release(block);
    return read == written;
  }

 private:
  void round(std::vector<void*>& blocks) const {
    for (void*& block : blocks) block = allocator_.allocate(bytes_);
    for (void* block : blocks) allocator_.release(block);
  }

  double run_thread(std::vector<void*>& blocks, std::latch& ready) const {
    try {
      start_thread_();
    } catch (...) {
      ready.count_down();  // or the others would wait for ever
      throw;
    }
    ready.arrive_and_wait();
    size_t rounds = 0;
    const double start = host_now();
    // Ever more rounds between looks at the clock, which costs as much as a malloc.
    for (size_t more = 1; rounds == 0 || host_now() - start < kSecondsAThread; more *= 2) {
      for (size_t i = 0; i < more; ++i) round(blocks);
      rounds += more;
    }
    allocator_.finish();
    return (host_now() - start) / (rounds * blocks.size());
  }

  Allocator allocator_;
  size_t bytes_;
  std::function<void()> start_thread_;
  std::vector<std::vector<void*>> blocks_;  // of each thread
};

void time_contender(const Context& context, Case& each, const Contender& contender, size_t bytes,
                    size_t threads) {
  if (contender.memory) context.require_gpu();
  Churn churn(contender.memory ? cuda_allocator(*contender.memory) : host_allocator(), bytes, threads, [&] {
    if (contender.memory) use_gpu(context.machine.gpu);
  });
  context.time(each,
               {.run = [&] { return Sample{churn.run()}; }, .is_right = [&] { return churn.is_right(); }});
  each.set("allocations_per_second", threads / each["seconds"]);
}

}  // namespace

void sizes(const Context& context, Section& section) {
  const size_t all_threads = context.machine.threads;
  const size_t largest = std::min(kLargest, context.fit(kLargest * all_threads) / all_threads);
  for (const size_t threads : sweep(1, all_threads, all_threads)) {
    for (const Contender& contender : kContenders) {
      for (const size_t bytes : sweep(kSmallest, largest, 16)) {
        section.add(contender.name, {{"threads", threads}, {"bytes", bytes}},
                    [&](Case& each) { time_contender(context, each, contender, bytes, threads); });
      }
    }
    add_lines(section, {.title = fmt::format("{} on {} {}", section.title, threads,
                                             threads == 1 ? "thread" : "threads"),
                        .x = "bytes",
                        .y = "seconds",
                        .log_y = true,
                        .where = {{"threads", threads}}});
  }
  std::vector<std::string> times;
  for (const Case* each : section.select("", {{"threads", 1}, {"bytes", largest}})) {
    times.push_back(fmt::format("{} with {}", seconds_text((*each)["seconds"]), each->name));
  }
  section.finding = fmt::format("On one thread, getting and releasing {} takes {}.", bytes_text(largest),
                                fmt::join(times, ", "));
}

}  // namespace histo::bench::alloc
