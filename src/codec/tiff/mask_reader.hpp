#pragma once

#include <optional>

#include "codec/tiff/page.hpp"

namespace histo {

struct TiffMaskPages {
  const ByteSource& source;
  DecodeSettings settings;
  std::string_view name;                       // for reasons
  std::vector<std::optional<TiffPage>> pages;  // by the image's; later ones have no mask
  // For a mask of several bands: which one each channel has, if any. Empty if each has its own.
  std::vector<std::optional<uint32_t>> bands;

  [[noreturn]] void fail(std::string_view reason) const;
};

// These two are as Mask's methods.
std::unique_ptr<MaskReader> read_tiff_mask(const TiffMaskPages& mask, Size tile);
Amount mask_reader_memory(const TiffPage& page, Size tile);

}  // namespace histo
