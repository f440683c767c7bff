#include "codec/deflate/deflate.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace histo {

std::optional<size_t> inflate_whole(Bytes stream, std::span<uint8_t> into) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  size_t filled = 0;
  const auto result = libdeflate_zlib_decompress(decompressor.get(), stream.data(), stream.size(),
                                                 into.data(), into.size(), &filled);
  return result == LIBDEFLATE_SUCCESS ? std::optional(filled) : std::nullopt;
}

}  // namespace histo
