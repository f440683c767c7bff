#pragma once

#include <map>
#include <string>
#include <string_view>

namespace histo {

// The items of a TIFF's GDAL_METADATA tag that are about the whole dataset. None if the XML is damaged.
std::map<std::string, std::string> gdal_metadata_items(std::string_view xml);

}  // namespace histo
