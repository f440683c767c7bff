#include "core/tally.hpp"

namespace histo {

void Tally::add(const FileRecord& record) {
  add_outcome(record);
  if (record.outcome == Outcome::counted) totals_.add_image(GroupKey(record), record.channels);
}

void Tally::add_outcome(const FileRecord& record) {
  switch (record.outcome) {
    case Outcome::counted:
      limit_.admit(GroupKey(record), result_.options);
      ++result_.counted;
      result_.run.decoded_on_gpu += record.decoded_on_gpu ? 1 : 0;
      result_.run.reused += record.reused ? 1 : 0;
      break;
    case Outcome::failed:
      result_.failed.push_back({record.path, record.reason});
      break;
    case Outcome::skipped:
      ++result_.skipped;
      result_.without_mask += record.reason == kLacksMask ? 1 : 0;
      result_.skipped_kinds.add(record.path);
      break;
  }
  for (const std::string& warning : record.warnings) result_.warnings.push_back({record.path, warning});
}

Result Tally::take_result() {
  Result result = std::move(result_);
  result.groups = totals_.take_groups();
  order_layers(result);
  return result;
}

}  // namespace histo
