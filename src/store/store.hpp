#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/settings.hpp"
#include "store/sqlite.hpp"
#include "store/stored_file.hpp"

namespace histo {

// Every file's outcome and histograms, in one SQLite file whose schema docs/results.md describes.
// For one thread at a time. Every method throws Error.
class Store {
 public:
  static constexpr int64_t kVersion = 1;

  // What tells one file from another. `path` is valid only during the visit.
  struct Entry {
    int64_t id = 0;
    int64_t position = 0;
    std::string_view path;
    uint32_t root_length = 0;
    Outcome outcome = Outcome::skipped;
    std::optional<FileStamp> stamp;
  };

  // Whether `path` is a SQLite file, which a command then takes as a store and not as a dataset.
  static bool is_database(const std::string& path);

  static std::unique_ptr<Store> open_to_read(const std::string& path);
  // Makes the store if there is none, and locks out other processes. Refuses one with other options.
  // An empty path gives a temporary store. Messages call it `name`.
  static std::unique_ptr<Store> open_to_write(const std::string& path, const CountOptions& options,
                                              const std::string& name);

  const std::string& name() const { return database_->name(); }
  const StoreSettings& settings() const { return settings_; }
  bool is_empty() const { return last_id_ == 0; }

  void visit_entries(const std::function<void(const Entry&)>& visit);
  std::vector<int64_t> ids_in_input_order();
  // `means` and `stds` are read only for a copy, as nothing else needs them.
  enum class Columns : uint8_t { for_counts, all };
  std::optional<StoredFile> fetch(int64_t id, Columns columns = Columns::for_counts);

  // Changes last only once they are committed.
  void set_settings(const StoreSettings& settings);
  void insert(int64_t position, const StoredFile& file);
  void move(int64_t id, int64_t position, uint32_t root_length);
  void remove(int64_t id);
  void commit();

  // For open_to_read and open_to_write.
  explicit Store(std::unique_ptr<sql::Database> database);

 private:
  std::optional<PixelFormat> format_named(std::string_view name);

  std::unique_ptr<sql::Database> database_;
  StoreSettings settings_;
  int64_t last_id_;
  std::string last_format_name_;
  std::optional<PixelFormat> last_format_;
  sql::Statement select_;
  sql::Statement insert_file_;
  sql::Statement insert_counts_;
  sql::Statement move_;
  sql::Statement delete_file_;
  sql::Statement delete_counts_;
};

}  // namespace histo
