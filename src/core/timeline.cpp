#include "core/timeline.hpp"

#include <algorithm>
#include <atomic>
#include <functional>

namespace histo {

Track Track::this_thread() {
  static std::atomic<uint32_t> threads_seen{0};
  thread_local const uint32_t number = threads_seen++;
  return {kHost, number};
}

double Timeline::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin_).count();
}

void Timeline::record(const TimelineEvent& event) {
  const double seconds = event.seconds - event.inner_seconds;
  const std::lock_guard lock(mutex_);
  StageSummary& summary = summaries_[event.stage];
  if (summary.calls++ == 0) {
    summary.stage = event.stage;
    summary.on_gpu = event.track.gpu != Track::kHost;
    summary.min = seconds;
  }
  summary.total += seconds;
  summary.min = std::min(summary.min, seconds);
  summary.max = std::max(summary.max, seconds);
  if (keep_events_) events_.push_back(event);
}

std::vector<StageSummary> Timeline::summaries() const {
  const std::lock_guard lock(mutex_);
  std::vector<StageSummary> summaries;
  summaries.reserve(summaries_.size());
  for (const auto& entry : summaries_) summaries.push_back(entry.second);
  std::ranges::sort(summaries, std::greater<>(), &StageSummary::total);
  return summaries;
}

std::vector<TimelineEvent> Timeline::events() const {
  const std::lock_guard lock(mutex_);
  return events_;
}

}  // namespace histo
