#include "store/schema/file_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.hpp"
#include "store/schema/checksum.hpp"

namespace histo {
namespace {

constexpr std::array<std::string_view, 3> kOutcomeNames{"counted", "failed", "skipped"};

// The histograms have a table of their own, so that going through the files reads a tenth of the bytes.
constexpr const char* kVersion1 = R"(
CREATE TABLE files (
  id INTEGER PRIMARY KEY, position INTEGER NOT NULL,
  path TEXT NOT NULL, root_length INTEGER NOT NULL, outcome TEXT NOT NULL, size INTEGER, modified_ns INTEGER,
  changed_ns INTEGER, reason TEXT, warnings TEXT, hash BLOB,
  format TEXT, width INTEGER, height INTEGER, pages INTEGER, mean TEXT, std TEXT);
CREATE TABLE histograms (id INTEGER PRIMARY KEY REFERENCES files, counts BLOB NOT NULL);
)";
constexpr const char* kToVersion2 = R"(
ALTER TABLE files ADD companions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE files ADD rules INTEGER NOT NULL DEFAULT 1;
ALTER TABLE files ADD checksum INTEGER NOT NULL DEFAULT 0;
)";
constexpr const char* kToVersion3 = R"(
ALTER TABLE files ADD layer TEXT;
ALTER TABLE files ADD is_mask INTEGER NOT NULL DEFAULT 0;
ALTER TABLE files ADD convention TEXT;
ALTER TABLE files ADD scales TEXT;
ALTER TABLE files ADD offsets TEXT;
ALTER TABLE files ADD channel_names TEXT;
ALTER TABLE files ADD image_label TEXT;
)";
constexpr std::string_view kColumnsOfVersion3 =
    "layer, is_mask, convention, scales, offsets, channel_names, image_label";

// One statement for this many rows takes a third less time for each.
constexpr size_t kManyRows = 16;

// A query has those of a place, of an entry, or all.
// clang-format off
enum Column {
  kId, kPosition, kRootLength, kRules, kChecksum,
  kPath, kOutcome, kSize, kModified, kChanged, kCompanions,
  kReason, kWarnings, kHash, kFormat, kWidth, kHeight, kPages, kMean, kStd, kCounts,
  kLayer, kIsMask, kConvention, kScales, kOffsets, kChannelNames, kLabel
};
// clang-format on

uint32_t narrow(const sql::Statement& row, Column column) {
  return static_cast<uint32_t>(row.integer(column));
}
uint64_t wide(const sql::Statement& row, Column column) { return static_cast<uint64_t>(row.integer(column)); }

FileTable::Place place_in(const sql::Statement& row) {
  return {row.integer(kPosition), narrow(row, kRootLength), narrow(row, kRules)};
}

uint64_t term_of(int64_t id, FileTable::Place place, uint64_t checksum) {
  return checksum_of<5>({static_cast<uint64_t>(id), static_cast<uint64_t>(place.position), place.root_length,
                         place.rules, checksum});
}

uint64_t term_in(const sql::Statement& row) {
  return term_of(row.integer(kId), place_in(row), wide(row, kChecksum));
}

std::optional<FileTable::Entry> entry_in(const sql::Statement& row) {
  const auto* outcome = std::ranges::find(kOutcomeNames, row.bytes(kOutcome));
  FileTable::Entry entry{row.integer(kId), place_in(row), row.bytes(kPath),
                         static_cast<Outcome>(outcome - kOutcomeNames.begin())};
  if (outcome == kOutcomeNames.end() || entry.place.root_length > entry.path.size()) return std::nullopt;
  if (!row.is_null(kSize)) {
    entry.stamp = {wide(row, kSize), row.integer(kModified), row.integer(kChanged), wide(row, kCompanions)};
  }
  return entry;
}

template <typename Value>
std::optional<Value> only_if(bool condition, Value value) {
  return condition ? std::optional(value) : std::nullopt;
}

std::optional<sql::Name> unless_empty(std::string_view text) {
  return only_if(!text.empty(), sql::Name{text});
}

// Other cores have made the rows, and the one writer would wait for each of their texts in turn. GCC
// drops a call that does nothing else, unless it is inlined.
[[gnu::always_inline]] inline void prefetch(const StoredFile& file) {
  constexpr size_t kLine = 64;
  constexpr size_t kMostBytes = 2048;
  for (const std::string* text : {&file.path, &file.hash, &file.means, &file.stds, &file.counts}) {
    for (size_t at = 0; at < std::min(text->size(), kMostBytes); at += kLine)
      __builtin_prefetch(text->data() + at, 0, 2);
  }
}

// OR FAIL spares SQLite a journal for undoing the statement. After a fault, nothing is committed anyway.
std::string insertion(std::string_view table, std::string_view columns, size_t rows) {
  const std::vector<char> parameters(std::ranges::count(columns, ',') + 1, '?');
  const std::vector<std::string> values(rows, fmt::format("({})", fmt::join(parameters, ",")));
  return fmt::format("INSERT OR FAIL INTO {} ({}) VALUES {}", table, columns, fmt::join(values, ","));
}

}  // namespace

void FileTable::create(sql::Database& database) { database.execute(kVersion1); }

FileTable::FileTable(sql::Database& database, std::optional<uint64_t> checksum)
    : database_(database),
      checksum_(checksum),
      last_id_(database.integer("SELECT max(ifnull((SELECT max(id) FROM files), 0), ifnull((SELECT max(id) "
                                "FROM histograms), 0))")),
      has_layers_(database.integer("PRAGMA user_version") >= 3) {
  prepare_select();
}

// In the table's own order, which spares SQLite a copy of each value.
FileTable::Inserts::Inserts(sql::Database& database, size_t rows, bool with_layers)
    : has_layers(with_layers),
      files(database,
            insertion("files",
                      fmt::format("id, position, path, root_length, outcome, size, modified_ns, changed_ns, "
                                  "reason, warnings, hash, format, width, height, pages, mean, std, "
                                  "companions, rules, checksum{}{}",
                                  with_layers ? ", " : "", with_layers ? kColumnsOfVersion3 : ""),
                      rows)),
      counts(database, insertion("histograms", "id, counts", rows)) {}

FileTable::Writes::Writes(sql::Database& database)
    : select_place(database, "SELECT id, position, root_length, rules, checksum FROM files WHERE id = ?"),
      one_row(database, 1, true),
      many_rows(database, kManyRows, true),
      many_plain_rows(database, kManyRows, false),
      move(database, "UPDATE files SET position = ?, root_length = ?, rules = ? WHERE id = ?"),
      delete_file(database, "DELETE FROM files WHERE id = ?"),
      delete_counts(database, "DELETE FROM histograms WHERE id = ?") {}

std::string FileTable::place_columns() const {
  return fmt::format("id, position, root_length, {}", checksum_ ? "rules, checksum" : "1, 0");
}

std::string FileTable::entry_columns() const {
  return fmt::format("{}, path, outcome, size, modified_ns, changed_ns, {}", place_columns(),
                     checksum_ ? "companions" : "0");
}

void FileTable::prepare_select() {
  select_.emplace(
      database_,
      fmt::format("SELECT {}, reason, warnings, hash, format, width, height, pages, mean, "
                  "std, counts, {} FROM files LEFT JOIN histograms USING (id) WHERE id = ?",
                  entry_columns(), has_layers_ ? kColumnsOfVersion3 : "'', 0, '', '', '', '', ''"));
}

uint64_t FileTable::sum_of_entries(const std::function<void(const Entry&)>& visit) {
  uint64_t sum = 0;
  for (sql::Statement rows(database_, fmt::format("SELECT {} FROM files", entry_columns())); rows.step();) {
    const std::optional<Entry> entry = entry_in(rows);
    sum += entry ? term_of(entry->id, entry->place, wide(rows, kChecksum)) : term_in(rows);
    // One that makes no sense has no path to be met by, so an update drops it.
    visit(entry ? *entry : Entry{.id = rows.integer(kId)});
  }
  return sum;
}

void FileTable::visit_entries(const std::function<void(const Entry&)>& visit) {
  require_sum(sum_of_entries(visit));
}

void FileTable::visit_remains(const std::function<void(const Entry&)>& visit) {
  const uint64_t sum = sum_of_entries(visit);
  if (!checksum_ || sum == checksum_) return;
  require_sound_pages();
  checksum_ = sum;
}

std::vector<int64_t> FileTable::ids_in_input_order() {
  std::vector<std::pair<int64_t, int64_t>> places;
  uint64_t sum = 0;
  for (sql::Statement rows(database_, fmt::format("SELECT {} FROM files", place_columns())); rows.step();) {
    sum += term_in(rows);
    places.emplace_back(rows.integer(kPosition), rows.integer(kId));
  }
  require_sum(sum);
  std::ranges::sort(places);
  std::vector<int64_t> ids(places.size());
  std::ranges::transform(places, ids.begin(), [](const auto& place) { return place.second; });
  return ids;
}

StoredFile FileTable::read(int64_t id) {
  std::optional<StoredFile> file = read_unverified(id);
  if (!file || !is_whole(*file)) refuse_as_damaged();
  return std::move(*file);
}

std::optional<StoredFile> FileTable::read_unverified(int64_t id) {
  sql::Statement& row = select_->with(id);
  std::optional<StoredFile> file;
  if (const auto entry = row.step() ? entry_in(row) : std::nullopt) {
    const auto text = [&](Column column) { return std::string(row.bytes(column)); };
    file = {entry->place.root_length,
            entry->place.rules,
            std::string(entry->path),
            entry->outcome,
            entry->stamp,
            text(kReason),
            text(kWarnings),
            text(kHash),
            text(kFormat),
            narrow(row, kWidth),
            narrow(row, kHeight),
            narrow(row, kPages),
            text(kMean),
            text(kStd),
            text(kCounts),
            0,
            text(kLayer),
            row.integer(kIsMask) != 0,
            text(kConvention),
            text(kScales),
            text(kOffsets),
            text(kChannelNames),
            text(kLabel)};
    file->checksum = checksum_ ? wide(row, kChecksum) : checksum_of(*file);
  }
  row.with();
  return file;
}

void FileTable::upgrade() {
  if (checksum_ && has_layers_) return;
  require_sound_pages();
  if (!checksum_) add_checksums();
  if (!has_layers_) add_layer_columns();
  prepare_select();
}

// Users may have added columns, which are theirs to rename.
void FileTable::add_layer_columns() {
  const std::string ours = fmt::format(" {},", kColumnsOfVersion3);
  for (sql::Statement row(database_, "SELECT lower(name) FROM pragma_table_info('files')"); row.step();) {
    if (ours.find(fmt::format(" {},", row.bytes(0))) == std::string::npos) continue;
    throw Error(
        fmt::format("{0} has a column of its own whose name this histo needs: in SQL, run ALTER TABLE files "
                    "RENAME {1} TO my_{1}",
                    database_.name(), row.bytes(0)));
  }
  database_.execute(kToVersion3);
  has_layers_ = true;
}

void FileTable::add_checksums() {
  const std::vector<int64_t> ids = ids_in_input_order();
  database_.execute(kToVersion2);
  sql::Statement set_checksum(database_, "UPDATE files SET checksum = ? WHERE id = ?");
  for (const int64_t id : ids) {
    if (const auto file = read_unverified(id)) set_checksum.run(file->checksum, id);
  }
  checksum_ = 0;
  checksum_ = sum_of_entries([](const Entry&) {});
}

void FileTable::insert(int64_t position, const StoredFile& file) {
  Inserts& inserts = writes().one_row;
  set_row(inserts, 0, position, file);
  inserts.files.step();
  if (file.outcome == Outcome::counted) inserts.counts.step();
}

// The others have no counts, so only the rows of counted images go together.
void FileTable::insert(std::span<const NewRow> rows) {
  std::vector<const NewRow*> images;
  for (const NewRow& row : rows) {
    prefetch(row.file);
    row.file.outcome == Outcome::counted ? images.push_back(&row) : insert(row.position, row.file);
    if (images.size() < kManyRows) continue;
    const bool are_plain = std::ranges::all_of(images, is_plain, &NewRow::file);
    Inserts& inserts = are_plain ? writes().many_plain_rows : writes().many_rows;
    for (size_t i = 0; i < kManyRows; ++i) set_row(inserts, i, images[i]->position, images[i]->file);
    inserts.files.step();
    inserts.counts.step();
    images.clear();
  }
  for (const NewRow* row : images) insert(row->position, row->file);
}

void FileTable::set_row(Inserts& inserts, size_t row, int64_t position, const StoredFile& file) {
  const bool counted = file.outcome == Outcome::counted;
  const bool stamped = file.stamp.has_value();
  const FileStamp stamp = file.stamp.value_or(FileStamp{});
  const auto set = [&](const auto&... of_version_3) {
    inserts.files.set_row(
        row, ++last_id_, position, sql::Name{file.path}, file.root_length,
        kOutcomeNames.at(static_cast<size_t>(file.outcome)), only_if(stamped, stamp.size),
        only_if(stamped, stamp.modified_ns), only_if(stamped, stamp.changed_ns), unless_empty(file.reason),
        unless_empty(file.warnings), only_if(!file.hash.empty(), sql::Blob{file.hash}),
        only_if(counted, std::string_view(file.format)), only_if(counted, file.width),
        only_if(counted, file.height), only_if(counted, file.pages),
        only_if(counted, std::string_view(file.means)), only_if(counted, std::string_view(file.stds)),
        stamp.companions, file.rules, file.checksum, of_version_3...);
  };
  !inserts.has_layers
      ? set()
      : set(unless_empty(file.layer), file.is_mask, unless_empty(file.convention), unless_empty(file.scales),
            unless_empty(file.offsets), unless_empty(file.channel_names), unless_empty(file.label));
  inserts.counts.set_row(row, last_id_, sql::Blob{file.counts});
  *checksum_ += term_of(last_id_, {position, file.root_length, file.rules}, file.checksum);
}

void FileTable::move(int64_t id, Place place) {
  const uint64_t row_checksum = take_out_of_sum(id);
  writes().move.run(place.position, place.root_length, place.rules, id);
  *checksum_ += term_of(id, place, row_checksum);
}

void FileTable::remove(int64_t id) {
  take_out_of_sum(id);
  writes().delete_counts.run(id);
  writes().delete_file.run(id);
}

// Returns the row's own checksum.
uint64_t FileTable::take_out_of_sum(int64_t id) {
  sql::Statement& row = writes().select_place.with(id);
  if (!row.step()) database_.refuse_as_beyond_mending("a row cannot be found");
  *checksum_ -= term_in(row);
  const uint64_t row_checksum = wide(row, kChecksum);
  row.with();
  return row_checksum;
}

FileTable::Writes& FileTable::writes() {
  if (!writes_) {
    require_sound_pages();
    upgrade();
    writes_.emplace(database_);
  }
  return *writes_;
}

// Writing through a damaged page could ruin rows that are whole. A run that changes no row is spared this.
void FileTable::require_sound_pages() {
  if (!std::exchange(pages_are_checked_, true)) database_.require_sound_pages();
}

void FileTable::require_sum(uint64_t sum) const {
  if (checksum_ && sum != checksum_) refuse_as_damaged();
}

void FileTable::refuse_as_damaged() const {
  throw Error(database_.name() + " is damaged: count into it again to mend it");
}

}  // namespace histo
