#pragma once

#include <ostream>
#include <span>
#include <string>

#include "core/timeline.hpp"

namespace histo {

// What --profile prints: a row a stage, and the bottleneck. `threads` could work at once for `run_seconds`.
std::string profile_table(std::span<const StageSummary> stages, double run_seconds, unsigned threads);

// What --trace writes: the Trace Event format that Perfetto reads, with a track a thread and a stream.
void write_trace(std::ostream& out, std::span<const TimelineEvent> events);

}  // namespace histo
