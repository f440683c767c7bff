#include <fmt/format.h>

#include <cmath>
#include <set>

#include "render/profile.hpp"

namespace histo {
namespace {

// The host and each GPU appear as a process. Perfetto keeps number 0 for the kernel's idle task, and
// expects no two processes to share a thread number.
int process_of(Track track) { return track.gpu - Track::kHost + 1; }
uint32_t thread_of(Track track) { return process_of(track) * 100'000 + track.index; }

std::string name_event(std::string_view what, Track track, const std::string& name) {
  return fmt::format(R"({{"name":"{}","ph":"M","pid":{},"tid":{},"args":{{"name":"{}"}}}})", what,
                     process_of(track), thread_of(track), name);
}

}  // namespace

// Streamed, since a trace can hold millions of events. Stage names are histo's own and need no escaping.
void write_trace(std::ostream& out, std::span<const TimelineEvent> events) {
  out << R"({"displayTimeUnit":"ms","traceEvents":[)";
  std::string_view separator = "\n";
  const auto write = [&](const std::string& event) {
    out << separator << event;
    separator = ",\n";
  };
  std::set<int> processes;
  std::set<uint32_t> threads;
  for (const TimelineEvent& event : events) {
    const Track track = event.track;
    const bool host = track.gpu == Track::kHost;
    if (processes.insert(track.gpu).second) {
      write(name_event("process_name", track, host ? "host" : fmt::format("cuda:{}", track.gpu)));
    }
    if (threads.insert(thread_of(track)).second) {
      write(name_event("thread_name", track, fmt::format("{} {}", host ? "thread" : "stream", track.index)));
    }
    // Eighths of a microsecond add up exactly, so a step never seems to overlap the one after it.
    const auto microseconds = [](double seconds) { return std::round(seconds * 8e6) / 8; };
    const double start = microseconds(event.start);
    write(fmt::format(R"({{"name":"{}","cat":"{}","ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}})",
                      event.stage, host ? "host" : "gpu", process_of(track), thread_of(track), start,
                      microseconds(event.start + event.seconds) - start));
  }
  out << "\n]}\n";
}

}  // namespace histo
