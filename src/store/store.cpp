#include "store/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "core/error.hpp"

namespace histo {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSqliteMagic = "SQLite format 3\0"sv;
constexpr size_t kApplicationIdOffset = 68;
constexpr std::string_view kApplicationId = "hsto";
constexpr std::array<std::string_view, 3> kOutcomeNames{"counted", "failed", "skipped"};

// The histograms have a table of their own, so that going through the files reads a tenth of the bytes.
constexpr const char* kSchema = R"(
PRAGMA application_id = 0x6873746f;
CREATE TABLE settings (
  color TEXT NOT NULL, ignored TEXT NOT NULL, keep_nodata INTEGER NOT NULL,
  bins INTEGER, range_low REAL, range_high REAL,
  max_image_memory INTEGER NOT NULL, max_pixels INTEGER NOT NULL, max_bands INTEGER NOT NULL,
  shard_index INTEGER NOT NULL, shard_count INTEGER NOT NULL,
  directory TEXT NOT NULL, complete INTEGER NOT NULL);
CREATE TABLE files (
  id INTEGER PRIMARY KEY, position INTEGER NOT NULL,
  path TEXT NOT NULL, root_length INTEGER NOT NULL, outcome TEXT NOT NULL, size INTEGER, modified_ns INTEGER,
  changed_ns INTEGER, reason TEXT, warnings TEXT, hash BLOB,
  format TEXT, width INTEGER, height INTEGER, pages INTEGER, mean TEXT, std TEXT);
CREATE TABLE histograms (id INTEGER PRIMARY KEY REFERENCES files, counts BLOB NOT NULL);
)";

// Both queries start with these, which entry_in reads.
constexpr std::string_view kEntryColumns =
    "id, position, path, root_length, outcome, size, modified_ns, changed_ns";
enum Column {
  kId,
  kPosition,
  kPath,
  kRootLength,
  kOutcome,
  kSize,
  kModified,
  kChanged,
  kReason,
  kWarnings,
  kHash,
  kFormat,
  kWidth,
  kHeight,
  kPages,
  kMean,
  kStd,
  kCounts
};

std::string header_of(const std::string& path) {
  std::string header(kApplicationIdOffset + kApplicationId.size(), '\0');
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Error(fmt::format("{}: {}", path, std::generic_category().message(errno)));
    file.read(header.data(), static_cast<std::streamsize>(header.size()));
  }
  return header;
}

// Before SQLite sees the file, since merely opening another program's database can change it.
void require_store(const std::string& path) {
  if (!std::filesystem::exists(path)) throw Error(path + ": No such file or directory");
  const std::string header = header_of(path);
  if (!header.starts_with(kSqliteMagic) || !header.ends_with(kApplicationId)) {
    throw Error(path + " is not a histo store");
  }
}

void require_known_version(sql::Database& database) {
  const int64_t version = database.integer("PRAGMA user_version");
  if (version < 1) throw Error(database.name() + " is not a histo store");
  if (version > Store::kVersion) {
    throw Error(fmt::format("{} has schema version {}, from a newer histo; this one knows versions up to {}",
                            database.name(), version, Store::kVersion));
  }
}

Store::Entry entry_in(const sql::Statement& row, const std::string& store_name) {
  const auto* outcome = std::ranges::find(kOutcomeNames, row.bytes(kOutcome));
  Store::Entry entry{row.integer(kId), row.integer(kPosition), row.bytes(kPath),
                     static_cast<uint32_t>(row.integer(kRootLength)),
                     static_cast<Outcome>(outcome - kOutcomeNames.begin())};
  if (outcome == kOutcomeNames.end() || entry.root_length > entry.path.size()) {
    throw Error(fmt::format("{} is damaged at the file with id {}", store_name, entry.id));
  }
  if (!row.is_null(kSize)) {
    entry.stamp = {static_cast<uint64_t>(row.integer(kSize)), row.integer(kModified), row.integer(kChanged)};
  }
  return entry;
}

// Highest byte first, as xxhsum prints it.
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

template <typename Value>
std::optional<Value> only_if(bool condition, Value value) {
  return condition ? std::optional(value) : std::nullopt;
}

}  // namespace

bool Store::is_database(const std::string& path) { return header_of(path).starts_with(kSqliteMagic); }

std::unique_ptr<Store> Store::open_to_read(const std::string& path) {
  require_store(path);
  auto database = std::make_unique<sql::Database>(path, path, false);
  database->execute("BEGIN");
  require_known_version(*database);
  return std::make_unique<Store>(std::move(database));
}

std::unique_ptr<Store> Store::open_to_write(const std::string& path, const CountOptions& options,
                                            const std::string& name) {
  std::error_code error;
  if (std::filesystem::exists(path, error) && std::filesystem::file_size(path, error) != 0)
    require_store(path);
  auto database = std::make_unique<sql::Database>(path, name, true);
  // A rollback journal and not WAL: it works on a cluster's network file system, and writes new pages once.
  database->execute("PRAGMA page_size = 16384; PRAGMA cache_size = -16384; BEGIN EXCLUSIVE");
  const bool is_new = database->integer("SELECT count(*) FROM sqlite_master") == 0;
  if (is_new) {
    database->execute(fmt::format("{}PRAGMA user_version = {}", kSchema, kVersion));
    write_settings(*database, {options});
  }
  require_known_version(*database);
  auto store = std::make_unique<Store>(std::move(database));
  if (store->settings().options != options) {
    if (!store->is_empty()) {
      throw Error(fmt::format("{} was made with other counting options ({}): use those, or another store",
                              name, as_flags(store->settings().options)));
    }
    store->set_settings({options});
  }
  store->database_->execute("PRAGMA locking_mode = EXCLUSIVE");
  store->commit();
  return store;
}

Store::Store(std::unique_ptr<sql::Database> database)
    : database_(std::move(database)),
      settings_(read_settings(*database_)),
      last_id_(database_->integer(
          "SELECT max(ifnull((SELECT max(id) FROM files), 0), ifnull((SELECT max(id) FROM histograms), 0))")),
      select_(*database_,
              fmt::format("SELECT {}, reason, warnings, hash, format, width, height, pages, mean, "
                          "std, counts FROM files LEFT JOIN histograms USING (id) WHERE id = ?",
                          kEntryColumns)),
      insert_file_(*database_,
                   "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      insert_counts_(*database_, "INSERT INTO histograms VALUES (?, ?)"),
      move_(*database_, "UPDATE files SET position = ?, root_length = ? WHERE id = ?"),
      delete_file_(*database_, "DELETE FROM files WHERE id = ?"),
      delete_counts_(*database_, "DELETE FROM histograms WHERE id = ?") {}

void Store::visit_entries(const std::function<void(const Entry&)>& visit) {
  sql::Statement rows(*database_, fmt::format("SELECT {} FROM files", kEntryColumns));
  while (rows.step()) visit(entry_in(rows, name()));
}

std::vector<int64_t> Store::ids_in_input_order() {
  std::vector<std::pair<int64_t, int64_t>> places;
  sql::Statement rows(*database_, "SELECT position, id FROM files");
  while (rows.step()) places.emplace_back(rows.integer(0), rows.integer(1));
  std::ranges::sort(places);
  std::vector<int64_t> ids(places.size());
  std::ranges::transform(places, ids.begin(), [](const auto& place) { return place.second; });
  return ids;
}

std::optional<StoredFile> Store::fetch(int64_t id, Columns columns) {
  sql::Statement& row = select_.with(id);
  if (!row.step()) return std::nullopt;
  const Entry entry = entry_in(row, name());
  StoredFile file{{.path = std::string(entry.path),
                   .root_length = entry.root_length,
                   .outcome = entry.outcome,
                   .reason = std::string(row.bytes(kReason)),
                   .warnings = lines_in(row.bytes(kWarnings)),
                   .stamp = entry.stamp,
                   .content_hash = hash_in(row.bytes(kHash))}};
  if (entry.outcome == Outcome::counted) {
    // Without a format the counts stay empty, which unpacking reports as damage.
    if (const auto format = format_named(row.bytes(kFormat))) {
      const auto narrow = [&](int column) { return static_cast<uint32_t>(row.integer(column)); };
      file.record.image = {*format, narrow(kWidth), narrow(kHeight), narrow(kPages)};
      file.counts = row.bytes(kCounts);
    }
  }
  if (columns == Columns::all) {
    file.means = row.bytes(kMean);
    file.stds = row.bytes(kStd);
  }
  row.with();
  return file;
}

// Parsing a name costs more than reading the row, and the next row is likely to have the same.
std::optional<PixelFormat> Store::format_named(std::string_view name) {
  if (name != last_format_name_) {
    last_format_name_ = name;
    last_format_ = PixelFormat::parse(name);
  }
  return last_format_;
}

void Store::set_settings(const StoreSettings& settings) {
  write_settings(*database_, settings);
  settings_ = settings;
}

void Store::insert(int64_t position, const StoredFile& file) {
  const FileRecord& record = file.record;
  const ImageInfo& image = record.image;
  const bool counted = record.outcome == Outcome::counted;
  const FileStamp stamp = record.stamp.value_or(FileStamp{});
  const std::string warnings = fmt::to_string(fmt::join(record.warnings, "\n"));
  const std::string hash = record.content_hash ? bytes_of(*record.content_hash) : "";
  const std::string format = image.format.name();
  insert_file_.run(
      ++last_id_, position, sql::Name{record.path}, record.root_length,
      kOutcomeNames.at(static_cast<size_t>(record.outcome)), only_if(record.stamp.has_value(), stamp.size),
      only_if(record.stamp.has_value(), stamp.modified_ns),
      only_if(record.stamp.has_value(), stamp.changed_ns),
      only_if(!record.reason.empty(), sql::Name{record.reason}),
      only_if(!warnings.empty(), sql::Name{warnings}), only_if(!hash.empty(), sql::Blob{hash}),
      only_if(counted, std::string_view(format)), only_if(counted, image.width),
      only_if(counted, image.height), only_if(counted, image.pages),
      only_if(counted, std::string_view(file.means)), only_if(counted, std::string_view(file.stds)));
  if (counted) insert_counts_.run(last_id_, sql::Blob{file.counts});
}

void Store::move(int64_t id, int64_t position, uint32_t root_length) { move_.run(position, root_length, id); }

void Store::remove(int64_t id) {
  delete_counts_.run(id);
  delete_file_.run(id);
}

void Store::commit() { database_->execute("COMMIT; BEGIN"); }

}  // namespace histo
