#include "dataset/array/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.hpp"

namespace histo {

std::string axes_of(const std::vector<uint64_t>& shape, const std::string& given, const std::string& option) {
  constexpr uint64_t kMostColorChannels = 4;
  const size_t rank = shape.size();
  const std::string array = fmt::format("the array's shape ({})", fmt::join(shape, ", "));
  if (!given.empty()) {
    if (given.size() == rank) return given;
    throw FileError(fmt::format("{} does not fit {}{}", array, option, given));
  }
  if (rank == 2) return "HW";
  if (rank == 3 || rank == 4) {
    const std::string batch(rank - 3, 'N');
    if (shape.back() <= kMostColorChannels) return batch + "HWC";
    if (shape[rank - 3] <= kMostColorChannels) return batch + "CHW";
  }
  throw FileError(fmt::format("{} does not tell its axes: name them, as with {}{}", array, option,
                              rank == 3 ? "NHW" : "NHWC"));
}

}  // namespace histo
