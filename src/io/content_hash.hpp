#pragma once

#include "core/file_record.hpp"
#include "io/byte_source.hpp"

namespace histo {

ContentHash hash_of(const ByteSource& source);

}  // namespace histo
