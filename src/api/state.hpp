#pragma once

// What the public types hide.

#include "api/jobs/count.hpp"
#include "api/private.hpp"
#include "core/error.hpp"
#include "core/statistics.hpp"

namespace histo::detail {

struct OptionsState {
  CountJob job;

  static const CountJob& of(const Options& options) { return options.state_->job; }
  // Copies of `options` share their state, and a change that throws must leave no trace.
  template <typename Change>
  static Options& change(Options& options, Change apply) {
    auto changed = std::make_shared<OptionsState>(*options.state_);
    apply(changed->job);
    options.state_ = std::move(changed);
    return options;
  }
};

struct CountsState {
  Result result;
  std::vector<FileNote> store_notes;

  static const CountsState& of(const Counts& counts) { return *counts.state_; }
  Counts publish() && {
    Counts counts;
    counts.state_ = std::make_shared<CountsState>(std::move(*this));
    return counts;
  }
};

// Callers cannot name histo's own exceptions, which they see as std::runtime_error.
template <typename Work>
auto with_standard_errors(Work work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw std::invalid_argument(error.what());
  }
}

// Without samples there are no statistics, which NaN stands for.
template <typename Target>
void copy_statistics(const Statistics& statistics, Target& target) {
  const auto value = [&](long double known) {
    return statistics.count > 0 ? static_cast<double>(known) : std::numeric_limits<double>::quiet_NaN();
  };
  target.count = statistics.count;
  target.min = value(statistics.min);
  target.max = value(statistics.max);
  target.mean = value(statistics.mean);
  target.std = value(statistics.std);
}

}  // namespace histo::detail
