#include "store/store.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/option_text.hpp"

namespace histo {
namespace {

// A rollback journal and not WAL: it works on a cluster's network file system, and writes new pages once.
// Exclusive mode takes no lock here. It keeps the cache and the journal's file from one commit to the next.
// The largest pages spare the one writer a third of its time in the kernel.
constexpr const char* kPragmas = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 65536";
constexpr const char* kWritersCache = "PRAGMA cache_size = -16384";

std::unique_ptr<sql::Database> connect(const std::string& path, const std::string& name) {
  auto database = std::make_unique<sql::Database>(path, name);
  database->execute(kPragmas);
  return database;
}

std::unique_ptr<Store> create(std::shared_ptr<StoreLock> lock, std::unique_ptr<sql::Database> database,
                              const CountOptions& options) {
  database->execute(fmt::format("{}; BEGIN; PRAGMA application_id = 0x6873746f", kWritersCache));
  create_settings(*database);
  FileTable::create(*database);
  auto store = std::make_unique<Store>(std::move(lock), std::move(database));
  store->set_settings({options});
  store->commit();
  return store;
}

}  // namespace

std::unique_ptr<Store> Store::open(const std::shared_ptr<StoreLock>& lock) {
  auto database = connect(lock->file(), lock->name());
  database->integer("PRAGMA user_version");  // the first read rolls back what a killed run left
  lock->share_once_recovered();
  if (lock->is_empty()) return nullptr;
  database->execute("BEGIN");
  return std::make_unique<Store>(lock, std::move(database));
}

std::unique_ptr<Store> Store::open_to_read(const std::string& path) {
  auto store = open(std::make_shared<StoreLock>(path, StoreLock::Use::read));
  if (!store) throw Error(path + " is not a histo store: it is empty");
  return store;
}

std::unique_ptr<Store> Store::open_to_write(const std::string& path, const CountOptions& options) {
  const auto lock = std::make_shared<StoreLock>(path, StoreLock::Use::write);
  auto store = open(lock);
  if (!store) return create(lock, connect(lock->file(), path), options);
  store->require_options(options);
  store->database_->execute(kWritersCache);
  return store;
}

std::unique_ptr<Store> Store::create_draft(const std::string& path, const std::string& name,
                                           const CountOptions& options) {
  auto database = connect(path, name);
  database->execute("PRAGMA journal_mode = OFF");
  return create(nullptr, std::move(database), options);
}

Store::Store(std::shared_ptr<StoreLock> lock, std::unique_ptr<sql::Database> database)
    : lock_(std::move(lock)),
      database_(std::move(database)),
      saved_(read_settings(*database_)),
      files_(*database_, saved_.files_checksum),
      changes_at_commit_(database_->rows_changed()) {}

void Store::require_options(const CountOptions& options) const {
  // A name changes no count.
  CountOptions renamed = settings().options;
  renamed.class_names = options.class_names;
  if (renamed == options || files_.is_empty()) return;
  throw Error(fmt::format("{} was made with other counting options ({}): use those, or another store", name(),
                          typed_flags(settings().options)));
}

void Store::set_settings(const StoreSettings& settings) {
  saved_.settings = settings;
  settings_changed_ = true;
}

void Store::commit() {
  if (!settings_changed_ && database_->rows_changed() == changes_at_commit_) return;
  files_.upgrade();
  saved_.files_checksum = files_.checksum();
  write_settings(*database_, saved_);
  database_->execute("COMMIT; BEGIN");
  settings_changed_ = false;
  changes_at_commit_ = database_->rows_changed();
}

}  // namespace histo
