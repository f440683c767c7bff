#include "pipeline/workers.hpp"

#include <tbb/info.h>

#include "io/cores.hpp"

namespace histo {

Workers::Workers(unsigned threads, const CountOptions& options, const std::atomic<bool>* cancel)
    : threads_(threads != 0 ? std::min(threads, RunOptions::kMaxThreads) : usable_cores()),
      options_(options),
      cancel_(cancel),
      arena_(static_cast<int>(threads_)) {
  if (static_cast<int>(threads_) > tbb::info::default_concurrency()) {
    more_threads_than_cores_.emplace(tbb::global_control::max_allowed_parallelism, threads_);
  }
}

void Workers::Return::operator()(Worker* worker) const {
  const std::lock_guard lock(workers->mutex_);
  workers->idle_.emplace_back(worker);
}

Workers::Loan Workers::borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(std::make_unique<Worker>(options_))->cpu.watch(cancel_);
  Loan loan(idle_.back().release(), {this});
  idle_.pop_back();
  return loan;
}

void Workers::drain(Totals& totals) {
  for (const auto& worker : idle_) {
    worker->cpu.drain();
    for (const Group& group : worker->totals.take_groups()) totals.add_group(group);
  }
}

}  // namespace histo
