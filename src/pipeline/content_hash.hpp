#pragma once

#include "core/byte_source.hpp"
#include "core/file_record.hpp"

namespace histo {

ContentHash hash_of(const ByteSource& source);

}  // namespace histo
