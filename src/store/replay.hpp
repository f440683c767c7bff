#pragma once

#include <atomic>
#include <span>

#include "core/record_sink.hpp"
#include "core/result.hpp"
#include "store/store.hpp"

namespace histo {

// Gives the sinks a store's records as a scan would, on all cores, and returns their totals.
// Throws Cancelled soon after `cancel`, if there is one, becomes true.
Result replay(Store& store, std::span<RecordSink* const> sinks, const std::atomic<bool>* cancel);
// The same without the totals, which a second pass does not need.
void replay_records(Store& store, std::span<RecordSink* const> sinks, const std::atomic<bool>* cancel);

}  // namespace histo
