#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace histo {

// An array, as NumPy describes it.
struct ArrayLayout {
  std::string type;  // "<u2"
  std::vector<uint64_t> shape;
  bool is_fortran = false;
};

// A letter for each axis: those `given` or, if there are none, those that the shape allows. Throws a
// FileError that names `option`.
std::string axes_of(const std::vector<uint64_t>& shape, const std::string& given, const std::string& option);

}  // namespace histo
