#pragma once

#include "dataset/archive/sequence.hpp"

namespace histo {

// How the members that a skim saw compare with those that libarchive would give.
enum class Skim : uint8_t {
  exact,  // the tar is whole, and holds only files and folders with plain names
  rough,  // they are the same members, and their names end alike
  lost,   // it could not go on
};

// Goes through an uncompressed tar's headers in a fraction of libarchive's time. That matters because no
// image can be counted until the last header is known not to be its sidecar's.
Skim skim_tar(const ByteSource& tar, const std::function<void(const MemberHeader&)>& visit,
              const std::function<void()>& stop);

}  // namespace histo
