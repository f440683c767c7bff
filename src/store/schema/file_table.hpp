#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "store/database/sqlite.hpp"
#include "store/schema/stored_file.hpp"

namespace histo {

// The tables `files` and `histograms`, of any version. Each row has a checksum of its own, and the table's
// checksum is a sum with a term for each row, which shows one that has gone, been doubled or moved.
// Every method throws Error.
class FileTable {
 public:
  // All that can change of a row.
  struct Place {
    int64_t position = 0;  // in input order
    uint32_t root_length = 0;
    uint32_t rules = kCurrentRules;

    friend bool operator==(const Place&, const Place&) = default;
  };

  // What tells one file from another. `path` is valid only during the visit.
  struct Entry {
    int64_t id = 0;
    Place place;
    std::string_view path;
    Outcome outcome = Outcome::skipped;
    std::optional<FileStamp> stamp;
  };

  struct NewRow {
    int64_t position = 0;
    StoredFile file;
  };

  // Makes the tables of version 1, which upgrade() takes from there.
  static void create(sql::Database& database);
  // `checksum` is the one that was saved with the table. Version 1 has none.
  FileTable(sql::Database& database, std::optional<uint64_t> checksum);

  bool is_empty() const { return last_id_ == 0; }
  uint64_t checksum() const { return checksum_.value(); }

  // These three throw if the table is damaged. An entry is known to be right only once its row has been read.
  void visit_entries(const std::function<void(const Entry&)>& visit);
  std::vector<int64_t> ids_in_input_order();
  StoredFile read(int64_t id);

  // Takes what is left of a damaged table, for an update that will replace the rest.
  void visit_remains(const std::function<void(const Entry&)>& visit);
  // Leaves the row's checksum to is_whole() or unpack(), which other threads can do meanwhile.
  std::optional<StoredFile> read_unverified(int64_t id);
  [[noreturn]] void refuse_as_damaged() const;

  // To the current version, if it is older. The next four do so by themselves.
  void upgrade();
  void insert(int64_t position, const StoredFile& file);
  void insert(std::span<const NewRow> rows);
  void move(int64_t id, Place place);
  void remove(int64_t id);

 private:
  struct Inserts {
    Inserts(sql::Database& database, size_t rows, bool with_layers);

    bool has_layers;  // the columns of version 3
    sql::Statement files;
    sql::Statement counts;
  };

  struct Writes {
    explicit Writes(sql::Database& database);

    sql::Statement select_place;
    Inserts one_row;
    Inserts many_rows;
    Inserts many_plain_rows;
    sql::Statement move;
    sql::Statement delete_file;
    sql::Statement delete_counts;
  };

  std::string place_columns() const;
  std::string entry_columns() const;
  void prepare_select();
  void add_checksums();
  void add_layer_columns();
  uint64_t sum_of_entries(const std::function<void(const Entry&)>& visit);
  void require_sum(uint64_t sum) const;
  void require_sound_pages();
  Writes& writes();
  void set_row(Inserts& inserts, size_t row, int64_t position, const StoredFile& file);
  uint64_t take_out_of_sum(int64_t id);

  sql::Database& database_;
  std::optional<uint64_t> checksum_;
  int64_t last_id_;
  bool has_layers_;  // the columns of version 3
  bool pages_are_checked_ = false;
  std::optional<sql::Statement> select_;
  std::optional<Writes> writes_;
};

}  // namespace histo
