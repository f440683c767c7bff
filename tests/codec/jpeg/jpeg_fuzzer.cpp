// Whatever the GPU decoder counts, libjpeg-turbo must count the same, and without a warning.

#include <cstdlib>

#include "tests/support/decoders.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto color = static_cast<histo::ColorMode>(size % 3);
  const auto counts = histo::test::counts_by_stages({data, size}, {color});
  if (counts && counts != histo::test::counts_by_cpu({data, size}, {color})) std::abort();
  return 0;
}
