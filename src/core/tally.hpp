#pragma once

#include "core/file_record.hpp"
#include "core/result.hpp"
#include "core/totals.hpp"

namespace histo {

// Builds a result from file records, in the order that they are added.
class Tally {
 public:
  explicit Tally(CountOptions options) { result_.options = std::move(options); }

  void add(const FileRecord& record);
  // Accounts for the file but not for its image, which reaches totals() by another way.
  void add_outcome(const FileRecord& record);

  Totals& totals() { return totals_; }
  Result take_result();

 private:
  Result result_;
  Totals totals_;
  GroupLimit limit_;
};

}  // namespace histo
