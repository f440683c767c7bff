#pragma once

#include "core/result.hpp"
#include "tests/support/dataset.hpp"
#include "tests/support/route_cases.hpp"

namespace histo::test {

// Compares a route with the CPU's decoders on one thread: the totals alone, then each image and its hash,
// and then the rows of a store.
Result result_like_the_cpu(const Route& route, const Dataset& dataset, const CountOptions& counting = {});

// Gives how many files the device decoded.
inline uint64_t decoded_like_the_cpu(const Route& route, const Dataset& dataset,
                                     const CountOptions& counting = {}) {
  return result_like_the_cpu(route, dataset, counting).run.decoded_on_gpu;
}

inline uint64_t on_device(const Route& route, uint64_t images) { return route.uses_device() ? images : 0; }

}  // namespace histo::test
