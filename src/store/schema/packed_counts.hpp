#pragma once

// An image's counts as the store keeps them, in about 1 kB for a photo. They are unsigned LEB128 numbers, and
// for each channel in turn:
// 1. The number of ignored samples.
// 2. The histogram, as core/packed_bins.hpp describes it.
// 3. For wide and float samples, whose bins are the keys of core/sketch.hpp: a second histogram for --range
//    (bin 0 is below it, and bin N + 1 above) and the number of samples. Unless that is 0, the minimum,
//    maximum, mean and sum of squared deviations follow, each (a + b) * 2^e as zigzag(e) and the bits of the
//    doubles a and b.
// Then come, where they apply: 2^32 - 1 and, for each channel, the number of its names and each as a length
// and bytes; 2^32 and the hash of a DICOM series (from schema version 3); each class's label and channels.

#include <optional>
#include <string>
#include <string_view>

#include "core/file_record.hpp"

namespace histo {

std::string pack_counts(PixelFormat format, const ImageCounts& counts);
// Nothing if the bytes are damaged.
std::optional<ImageCounts> unpack_counts(PixelFormat format, std::string_view packed);

// The same for a counted image, whose series and classes follow its own counts.
std::string pack_counts(const FileRecord& record);
// `record` comes with its format. False if the bytes are damaged.
bool unpack_counts(std::string_view packed, FileRecord& record);

}  // namespace histo
