#include "store/stored_file.hpp"

#include "core/statistics.hpp"
#include "io/json_writer.hpp"
#include "store/packed_counts.hpp"

namespace histo {

StoredFile pack(const FileRecord& record) {
  StoredFile file{{.path = record.path,
                   .root_length = record.root_length,
                   .outcome = record.outcome,
                   .reason = record.reason,
                   .warnings = record.warnings,
                   .image = record.image,
                   .stamp = record.stamp,
                   .content_hash = record.content_hash}};
  if (record.outcome != Outcome::counted) return file;
  file.counts = pack_counts(record.image.format, record.channels);
  std::vector<Statistics> channels;
  for (const ChannelCounts& channel : record.channels) {
    channels.push_back(statistics_of(record.image.format, channel));
  }
  const auto write = [&](std::string& text, double Statistics::*member) {
    JsonWriter json(text);
    json.array(channels, [&](const Statistics& s) { s.count > 0 ? json.real(s.*member) : json.null(); });
  };
  write(file.means, &Statistics::mean);
  write(file.stds, &Statistics::std);
  return file;
}

std::optional<FileRecord> unpack(StoredFile file) {
  if (file.record.outcome == Outcome::counted) {
    auto channels = unpack_counts(file.record.image.format, file.counts);
    if (!channels) return std::nullopt;
    file.record.channels = std::move(*channels);
  }
  file.record.reused = true;
  return std::move(file.record);
}

}  // namespace histo
