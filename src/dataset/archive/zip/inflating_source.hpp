#pragma once

#include <functional>
#include <memory>

#include "dataset/archive/zip/directory.hpp"

namespace histo::zip {

// A deflated member of any size, for one thread that reads in order: going back starts it over. It is
// inflated once at first, since nothing may be counted before its CRC is checked. Throws FileError.
std::shared_ptr<const ByteSource> open_inflating(std::shared_ptr<const ByteSource> packed, const Entry& entry,
                                                 std::function<void()> stop);

}  // namespace histo::zip
