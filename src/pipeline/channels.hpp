#pragma once

// How the counts of a stack's pages become those of its bands. Other images pass as they are.

#include "codec/decoder.hpp"
#include "core/file_record.hpp"

namespace histo {

// Moves the counts of one channel's pages to that channel's bands.
ImageCounts in_channel(uint32_t channel, ImageCounts counts);

// Gives the record the format, and all the bands with their names.
void name_bands(const Decoder& decoder, FileRecord& record);

}  // namespace histo
