#pragma once

// Other libraries' ways to do histo's work, each measured beside histo's own.

#include "bench/harness/context.hpp"

namespace histo::bench::peers {

void cub_shallow(const Context& context, Section& section);
void cub_deep(const Context& context, Section& section);
void nvjpeg_decode(const Context& context, Section& section);

}  // namespace histo::bench::peers
