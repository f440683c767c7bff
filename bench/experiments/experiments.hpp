#pragma once

// The experiments of `histo bench`. Each namespace is a file in this folder, and each function a section.

#include <span>

#include "bench/harness/runner.hpp"

namespace histo::bench {

std::span<const Experiment> experiments();

using SectionFunction = void(const Context&, Section&);

namespace modes {
SectionFunction small_images, sizes, counts, pageable, tuning, files, decoded;
}
namespace kernel {
SectionFunction data, threads, atomics, deep;
}
namespace copies {
SectionFunction sizes, plain_loop, pieces;
}
namespace memory {
SectionFunction histogram, matrix, migrations;
}
namespace streams {
SectionFunction addition, histogram;
}
namespace overlap {
SectionFunction order, readback;
}
namespace launch {
SectionFunction updates, life;
}
namespace alloc {
SectionFunction sizes;
}
namespace offload {
SectionFunction sizes;
}

}  // namespace histo::bench
