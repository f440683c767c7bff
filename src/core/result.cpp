#include "core/result.hpp"

#include <algorithm>

#include "core/path_order.hpp"

namespace histo {

void sort_notes(Result& result) {
  std::ranges::stable_sort(result.failed, comes_before, &FileNote::path);
  std::ranges::stable_sort(result.warnings, comes_before, &FileNote::path);
}

}  // namespace histo
