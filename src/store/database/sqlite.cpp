#include "store/database/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <system_error>

#include "core/error.hpp"
#include "io/text.hpp"

namespace histo::sql {

void Database::Close::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }

Database::Database(const std::string& path, std::string name) : name_(std::move(name)) {
  // Readers too ask to write, as they must roll back what a killed run left. SQLite settles for less.
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
  handle_.reset(handle);
  check(status);
}

void Database::execute(const std::string& statements) {
  check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

int64_t Database::integer(const std::string& query) {
  Statement statement(*this, query);
  return statement.step() ? statement.integer(0) : 0;
}

int64_t Database::rows_changed() const { return sqlite3_total_changes(handle_.get()); }

void Database::require_sound_pages() {
  Statement verdict(*this, "PRAGMA quick_check(1)");
  if (!verdict.step() || verdict.bytes(0) != "ok") refuse_as_beyond_mending("its pages do not fit together");
}

void Database::refuse_as_beyond_mending(std::string_view what) const {
  throw Error(fmt::format("{} is damaged ({}): remove it and count again", name_, what));
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  std::string reason = sqlite3_errmsg(handle_.get());
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) refuse_as_beyond_mending(reason);
  const int cause = sqlite3_system_errno(handle_.get());
  if ((status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && cause != 0) {
    reason += fmt::format(" ({})", std::generic_category().message(cause));
  }
  throw Error(fmt::format("{}: {}", name_, reason));
}

void Statement::Finalize::operator()(sqlite3_stmt* handle) const { sqlite3_finalize(handle); }

Statement::Statement(Database& database, const std::string& text) : database_(database) {
  sqlite3_stmt* handle = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), text.c_str(), -1, &handle, nullptr));
  handle_.reset(handle);
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.check(status);
  return status == SQLITE_ROW;
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL;
}
int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }
double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Statement::reset() { sqlite3_reset(handle_.get()); }

void Statement::bind(int index, std::nullopt_t) { database_.check(sqlite3_bind_null(handle_.get(), index)); }

void Statement::bind(int index, int64_t value) {
  database_.check(sqlite3_bind_int64(handle_.get(), index, value));
}

void Statement::bind(int index, double value) {
  database_.check(sqlite3_bind_double(handle_.get(), index, value));
}

void Statement::bind(int index, std::string_view text) {
  database_.check(
      sqlite3_bind_text64(handle_.get(), index, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind(int index, Blob blob) {
  database_.check(
      sqlite3_bind_blob64(handle_.get(), index, blob.bytes.data(), blob.bytes.size(), SQLITE_STATIC));
}

void Statement::bind(int index, Name name) {
  is_utf8(name.bytes) ? bind(index, name.bytes) : bind(index, Blob{name.bytes});
}

}  // namespace histo::sql
