#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "codec/tiff/stack/planes.hpp"
#include "core/error.hpp"
#include "io/byte_reader.hpp"
#include "io/open_file.hpp"

namespace histo {
namespace {

// Whatever their prefix.
std::vector<pugi::xml_node> children_named(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children()) {
    const std::string_view own = child.name();
    if (own.substr(own.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  const std::vector<pugi::xml_node> found = children_named(parent, name);
  return found.empty() ? pugi::xml_node() : found.front();
}

std::string_view file_name_in(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

pugi::xml_node parse_ome(std::string_view xml, pugi::xml_document& document, const Limits& limits) {
  check_memory(8 * static_cast<Amount>(xml.size()), limits, "reading its OME description");
  const bool is_parsed =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  const pugi::xml_node root = child_named(document, "OME");
  if (!is_parsed || root.empty()) throw FileError("its OME description is damaged");
  return root;
}

// A file that holds only pixels names the one that describes it: XML, or another TIFF of the set.
std::string description_beside(const Sidecars& neighbours, const std::string& name,
                               const Limits& limits) try {
  if (!neighbours.is_on_disk) throw FileError("histo finds that only in a folder on disk");
  const OpenFile file(std::string(neighbours.path.substr(0, neighbours.path.rfind('/') + 1)) + name);
  std::vector<uint8_t> bytes(2);
  file.read_at(0, bytes);
  if (as_text(bytes) == "II" || as_text(bytes) == "MM")
    return std::string(TiffFile(file).text(TIFFTAG_IMAGEDESCRIPTION));
  check_memory(8 * static_cast<Amount>(file.size()), limits, "reading it");
  bytes.resize(file.size());
  file.read_at(0, bytes);
  return std::string(as_text(bytes));
} catch (const FileError& error) {
  throw FileError("its channels are described in " + name + ": " + error.what());
}

// Tells which entries of a set's description are of this file. Files are renamed, and identifiers left out.
class OwnEntries {
 public:
  OwnEntries(pugi::xml_node root, std::string uuid, std::string_view name)
      : uuid_(std::move(uuid)), name_(name) {
    std::set<std::pair<std::string_view, std::string_view>> files;
    for (const pugi::xml_node image : children_named(root, "Image")) {
      for (const pugi::xml_node entry : children_named(child_named(image, "Pixels"), "TiffData")) {
        const pugi::xml_node file = child_named(entry, "UUID");
        files.emplace(file.child_value(), file_name_in(file.attribute("FileName").value()));
      }
    }
    // Some writers give every file of a set the same one.
    if (std::ranges::count_if(files, [this](const auto& file) { return file.first == uuid_; }) != 1)
      uuid_.clear();
    are_all_own_ = files.size() == 1;
  }

  bool has(pugi::xml_node entry) const {
    const pugi::xml_node file = child_named(entry, "UUID");
    if (are_all_own_ || file.empty()) return true;
    return !uuid_.empty() ? file.child_value() == uuid_
                          : file_name_in(file.attribute("FileName").value()) == name_;
  }

 private:
  std::string uuid_;
  std::string_view name_;
  bool are_all_own_ = false;
};

std::vector<std::string> names_of_channels(pugi::xml_node image) {
  std::vector<pugi::xml_node> channels = children_named(child_named(image, "Pixels"), "Channel");
  if (channels.empty()) channels = children_named(image, "LogicalChannel");  // before 2009
  std::vector<std::string> names;
  for (const pugi::xml_node channel : channels) {
    const std::string name = channel.attribute("Name").value();
    names.push_back(name.empty() ? channel.attribute("Fluor").value() : name);
  }
  return names;
}

class SeriesReader {
 public:
  SeriesReader(const TiffLayout& layout, const OwnEntries& own, const Warn& warn)
      : layout_(layout), own_(own), warn_(warn) {
    planes.by_page.resize(layout.info.pages);
  }

  void add(pugi::xml_node image) {
    const pugi::xml_node pixels = child_named(image, "Pixels");
    std::vector<pugi::xml_node> entries = children_named(pixels, "TiffData");
    const bool is_unlisted = entries.empty() && child_named(pixels, "BinData").empty() &&
                             child_named(pixels, "MetadataOnly").empty();
    std::erase_if(entries, [this](pugi::xml_node entry) { return !own_.has(entry); });
    if (pixels.empty() || (entries.empty() && !is_unlisted)) return;

    const auto size = [pixels](const char* name) { return uint64_t{pixels.attribute(name).as_ullong(1)}; };
    // SizeC counts samples, of which a page may have several.
    const uint32_t samples = layout_.info.format.channels;
    const uint64_t channels = size("SizeC") % samples == 0 ? size("SizeC") / samples : size("SizeC");
    const std::string_view axes = pixels.attribute("DimensionOrder").value();
    const PlaneOrder order(axes.substr(axes.starts_with("XY") ? 2 : 0),
                           {series_++, channels, size("SizeZ"), size("SizeT")});
    const uint64_t placed_before = placed_;
    if (is_unlisted) place(order, next_directory_, 0, order.count());
    for (const pugi::xml_node entry : entries) place(order, entry);
    if (placed_ > placed_before) describe_channels(channels, names_of_channels(image), placed_before == 0);
  }

  DescribedPlanes planes;

 private:
  void place(const PlaneOrder& order, pugi::xml_node entry) {
    const auto number = [entry](const char* name, uint64_t otherwise = 0) {
      return uint64_t{entry.attribute(name).as_ullong(otherwise)};
    };
    const uint64_t first = order.number_of({0, number("FirstC"), number("FirstZ"), number("FirstT")});
    if (first == order.count()) throw FileError("its OME description places a page outside the stack");
    const uint64_t all = layout_.directory_numbers.back() + uint64_t{1};
    const uint64_t count =
        number("PlaneCount", number("NumPlanes", entry.attribute("IFD").empty() ? all : 1));
    place(order, number("IFD"), first, std::min(count, order.count() - first));
  }

  void place(const PlaneOrder& order, uint64_t directory, uint64_t first, uint64_t count) {
    const std::vector<uint32_t>& numbers = layout_.directory_numbers;
    uint64_t found = 0;
    for (auto at = std::ranges::lower_bound(numbers, directory);
         at != numbers.end() && *at - directory < count; ++at, ++found) {
      std::optional<Plane>& plane = planes.by_page[at - numbers.begin()];
      const Plane wanted = order.plane_at(first + *at - directory);
      if (plane && (plane->c != wanted.c || ++repeats_ > numbers.size())) {
        throw FileError("its OME description puts one page in several places");
      }
      if (!plane) plane = wanted;
    }
    if (found < count) warn_("its OME description lists planes that it does not hold");
    placed_ += found;
    next_directory_ = directory + count;
  }

  void describe_channels(uint64_t channels, std::vector<std::string> names, bool is_first) {
    const uint32_t samples = layout_.info.format.channels;
    const bool are_samples = samples > 1 && names.size() == channels * samples;
    // Some writers number the channels of each series, and call that a name.
    std::ranges::replace_if(
        names, [](const std::string& name) { return name.starts_with("Channel:"); }, "");
    if (!is_first && (channels != planes.channels || names != planes.labels)) {
      throw FileError("the series in the file differ in their channels");
    }
    planes.channels = channels;
    planes.are_samples_channels = are_samples;
    planes.labels = std::move(names);
  }

  const TiffLayout& layout_;
  const OwnEntries& own_;
  const Warn& warn_;
  uint64_t series_ = 0;
  uint64_t next_directory_ = 0;
  uint64_t placed_ = 0;
  uint64_t repeats_ = 0;
};

}  // namespace

DescribedPlanes ome_planes(const TiffFile& file, const TiffLayout& layout, const Sidecars& neighbours,
                           const DecodeSettings& settings, const Warn& warn) {
  pugi::xml_document document;
  pugi::xml_node root = parse_ome(file.text(TIFFTAG_IMAGEDESCRIPTION), document, settings.limits);
  std::string uuid = root.attribute("UUID").value();
  const std::string other(file_name_in(child_named(root, "BinaryOnly").attribute("MetadataFile").value()));
  if (!other.empty())
    root = parse_ome(description_beside(neighbours, other, settings.limits), document, settings.limits);

  const OwnEntries own(root, std::move(uuid), file_name_in(neighbours.path));
  SeriesReader reader(layout, own, warn);
  for (const pugi::xml_node image : children_named(root, "Image")) reader.add(image);
  reader.planes.rests_on_other_file = !other.empty();
  return std::move(reader.planes);
}

}  // namespace histo
