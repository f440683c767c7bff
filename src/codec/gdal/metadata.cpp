#include "codec/gdal/metadata.hpp"

#include <pugixml.hpp>

namespace histo {

std::map<std::string, std::string> gdal_metadata_items(std::string_view xml) {
  std::map<std::string, std::string> items;
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) return items;
  for (const pugi::xml_node item : document.child("GDALMetadata").children("Item")) {
    if (item.attribute("sample").empty() && *item.attribute("domain").value() == '\0') {
      items[item.attribute("name").value()] = item.text().get();
    }
  }
  return items;
}

}  // namespace histo
