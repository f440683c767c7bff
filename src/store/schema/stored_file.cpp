#include "store/schema/stored_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/statistics.hpp"
#include "io/json_writer.hpp"
#include "store/schema/checksum.hpp"
#include "store/schema/packed_counts.hpp"

namespace histo {
namespace {

std::string bytes_of(const ContentHash& hash) {
  std::string bytes(sizeof hash, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(hash[1 - i / 8] >> (56 - i % 8 * 8));
  return bytes;
}

std::optional<ContentHash> hash_in(std::string_view bytes) {
  ContentHash hash{};
  if (bytes.size() != sizeof hash) return std::nullopt;
  for (size_t i = 0; i < bytes.size(); ++i)
    hash[1 - i / 8] = hash[1 - i / 8] << 8 | static_cast<uint8_t>(bytes[i]);
  return hash;
}

std::vector<std::string> lines_in(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

// Parsing a name costs more than reading the row, and the next row is likely to have the same.
std::optional<PixelFormat> format_named(const std::string& name) {
  thread_local std::pair<std::string, std::optional<PixelFormat>> last;
  if (name != last.first) last = {name, PixelFormat::parse(name)};
  return last.second;
}

std::string as_json(const Scalings& scalings, double Scaling::*member) {
  std::string text;
  if (scalings.empty()) return text;
  JsonWriter json(text);
  json.array(scalings, [&](const Scaling& band) { json.real(band.*member); });
  return text;
}

bool unpack_scalings(const StoredFile& file, Scalings& scalings) try {
  if (file.scales.empty()) return true;
  const nlohmann::json scales = nlohmann::json::parse(file.scales);
  const nlohmann::json offsets = nlohmann::json::parse(file.offsets);
  for (size_t band = 0; band < scales.size(); ++band)
    scalings.push_back({scales.at(band).get<double>(), offsets.at(band).get<double>()});
  return true;
} catch (const nlohmann::json::exception&) {
  return false;
}

void pack_image(const FileRecord& record, StoredFile& file) {
  const ImageInfo& image = record.image;
  file.format = image.format.name();
  file.layer = record.layer.name;
  file.is_mask = record.layer.is_mask;
  file.convention = record.layer.convention;
  file.scales = as_json(image.scalings, &Scaling::scale);
  file.offsets = as_json(image.scalings, &Scaling::offset);
  file.channel_names = image.channel_names;
  file.width = image.width;
  file.height = image.height;
  file.pages = image.pages;
  file.counts = pack_counts(record);
  std::vector<Statistics> channels(record.channels.size());
  const bool has_sums = !record.packed_bins.empty() && !image.format.is_wide();
  for (size_t c = 0; c < channels.size(); ++c) {
    channels[c] = has_sums ? statistics_of(image.format, record.packed_bins[c].sums)
                           : statistics_of(image.format, record.channels[c]);
  }
  const auto write = [&](std::string& text, double Statistics::*member) {
    constexpr size_t kUsualDigits = 20;
    text.reserve(kUsualDigits * channels.size());
    JsonWriter json(text);
    json.array(channels, [&](const Statistics& s) { s.count > 0 ? json.real(s.*member) : json.null(); });
  };
  write(file.means, &Statistics::mean);
  write(file.stds, &Statistics::std);
}

}  // namespace

bool is_plain(const StoredFile& file) {
  return !file.is_mask && file.layer.empty() && file.convention.empty() && file.scales.empty() &&
         file.offsets.empty() && file.channel_names.empty() && file.label.empty();
}

uint64_t checksum_of(const StoredFile& file) {
  const FileStamp stamp = file.stamp.value_or(FileStamp{});
  const uint64_t of_version_2 = checksum_of<9>(
      {static_cast<uint64_t>(file.outcome), file.stamp.has_value(), stamp.size,
       static_cast<uint64_t>(stamp.modified_ns), static_cast<uint64_t>(stamp.changed_ns), stamp.companions,
       file.width, file.height, file.pages},
      {file.path, file.reason, file.warnings, file.hash, file.format, file.means, file.stds, file.counts});
  if (is_plain(file)) return of_version_2;
  return checksum_of<2>({of_version_2, file.is_mask}, {file.layer, file.convention, file.scales, file.offsets,
                                                       file.channel_names, file.label});
}

StoredFile pack(const FileRecord& record) {
  StoredFile file{.root_length = record.root_length,
                  .path = record.path,
                  .outcome = record.outcome,
                  .stamp = record.stamp,
                  .reason = record.reason,
                  .warnings = fmt::to_string(fmt::join(record.warnings, "\n")),
                  .hash = record.content_hash ? bytes_of(*record.content_hash) : "",
                  .label = record.label};
  if (record.outcome == Outcome::counted) pack_image(record, file);
  file.checksum = checksum_of(file);
  return file;
}

std::optional<FileRecord> unpack(StoredFile file) {
  if (!is_whole(file)) return std::nullopt;
  FileRecord record{.path = std::move(file.path),
                    .root_length = file.root_length,
                    .outcome = file.outcome,
                    .reason = std::move(file.reason),
                    .warnings = lines_in(file.warnings),
                    .stamp = file.stamp,
                    .content_hash = hash_in(file.hash),
                    .reused = true,
                    .layer = {std::move(file.layer), file.is_mask, std::move(file.convention)},
                    .label = std::move(file.label)};
  if (record.outcome != Outcome::counted) return record;
  const auto format = format_named(file.format);
  if (!format) return std::nullopt;
  record.image = {.format = *format,
                  .width = file.width,
                  .height = file.height,
                  .pages = file.pages,
                  .channel_names = std::move(file.channel_names)};
  if (!unpack_counts(file.counts, record) || !unpack_scalings(file, record.image.scalings))
    return std::nullopt;
  return record;
}

}  // namespace histo
