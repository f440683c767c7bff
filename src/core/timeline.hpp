#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace histo {

// The names of a run's stages. A kernel's stage is kKernelPrefix and the kernel's name.
namespace stage {
constexpr const char* kList = "list";
constexpr const char* kRead = "read";
constexpr const char* kDecode = "decode";  // on the CPU device, counting too
constexpr const char* kCollect = "collect";
constexpr const char* kWaitForGpu = "wait for GPU";
constexpr const char* kCudaStart = "CUDA start";
constexpr const char* kPinnedAllocation = "CUDA pinned allocation";
constexpr const char* kDeviceAllocation = "CUDA device allocation";
constexpr const char* kCopyToDevice = "copy to device";
constexpr const char* kCopyToHost = "copy to host";
constexpr std::string_view kKernelPrefix = "kernel ";
}  // namespace stage

// A host thread, or a stream of a GPU.
struct Track {
  static constexpr int kHost = -1;

  int gpu = kHost;
  uint32_t index = 0;

  static Track this_thread();

  // Spelled out, because nvcc 12.0 crashes on a defaulted <=>.
  friend bool operator==(Track a, Track b) { return a.gpu == b.gpu && a.index == b.index; }
  friend bool operator<(Track a, Track b) { return a.gpu != b.gpu ? a.gpu < b.gpu : a.index < b.index; }
};

// Times are seconds since the timeline was made.
struct TimelineEvent {
  std::string_view stage;  // a string literal
  Track track;
  double start = 0;
  double seconds = 0;
  double inner_seconds = 0;  // the part spent in other stages, such as a wait for a slot while decoding
};

// Leaves out each event's inner seconds, so that no time is counted twice.
struct StageSummary {
  std::string_view stage;
  bool on_gpu = false;
  uint64_t calls = 0;
  double total = 0;
  double min = 0;
  double max = 0;
};

// Records where a run's time went. Thread-safe.
class Timeline {
 public:
  // Summaries take constant memory; events are kept only for a trace.
  explicit Timeline(bool keep_events) : keep_events_(keep_events) {}

  double now() const;
  void record(const TimelineEvent& event);

  std::vector<StageSummary> summaries() const;  // largest total first
  std::vector<TimelineEvent> events() const;

 private:
  const std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  const bool keep_events_;
  mutable std::mutex mutex_;
  std::map<std::string_view, StageSummary> summaries_;
  std::vector<TimelineEvent> events_;
};

}  // namespace histo
