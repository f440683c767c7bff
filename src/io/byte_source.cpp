#include "io/byte_source.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace histo {

void MemorySource::read_at(uint64_t offset, std::span<uint8_t> into) const {
  if (offset > bytes_.size() || into.size() > bytes_.size() - offset) throw FileError("the file ends early");
  std::copy_n(bytes_.data() + offset, into.size(), into.data());
}

}  // namespace histo
