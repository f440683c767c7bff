#pragma once

// Counts an image by its parts, which all threads share. They are added up in a fixed order, so that neither
// float sums nor the reason for a failure depend on the threads.

#include "pipeline/scan_context.hpp"

namespace histo {

// Counts that a device has yet to deliver. It may give the file back instead.
struct OnDevice {
  std::vector<std::shared_ptr<Receipt>> receipts;
  std::vector<Ring::Ticket> tickets;  // beside those of the job's own parcels

  // Waits for the tickets, and uses the receipts up. Null if a part was rejected.
  std::shared_ptr<Receipt> sum();
};

// Under its labels, if it has any. It then passes the pool over, and the counter must be the CPU's.
std::shared_ptr<Receipt> count_part(ItemDecoder& decoder, size_t part, const CountOptions& options,
                                    Counter& counter, const Pool& pool);

// Into the record's channels and classes, where the channels of a stack become bands. The CPU decodes, and
// with a ring its GPU counts. Throws FileError.
void count_parts(ScanContext& context, ItemDecoder& decoder, Ring* ring, FileRecord& record);

// The ring's GPU decodes. Throws FileError if the plan does.
OnDevice send_parts(ScanContext& context, const GpuPlan& plan, Ring& ring);

}  // namespace histo
