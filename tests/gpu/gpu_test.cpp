// The cases of tests/support on a real GPU. They skip where there is none.

#include "tests/support/route_cases.hpp"

namespace histo::test {

INSTANTIATE_TEST_SUITE_P(Gpu, EveryRoute, testing::ValuesIn(routes_through(open_gpus)),
                         testing::PrintToStringParamName());

}  // namespace histo::test
