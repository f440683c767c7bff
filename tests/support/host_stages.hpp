#pragma once

#include "device/job_list.hpp"

namespace histo::test {

// Runs a GPU decoder's own stages, with loops for its teams.
void run_stages_on_host(const Workload& workload, const BatchJobs& batch);

}  // namespace histo::test
