#pragma once

#include "codec/jpeg/gpu/job.hpp"

namespace histo::test {

// Runs the GPU decoder's own stages, with loops for its teams.
void count_jpegs_on_host(const jpeg::Job* jobs, const jpeg::Plan& plan, const jpeg::Memory& memory);

}  // namespace histo::test
