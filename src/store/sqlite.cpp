#include "store/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <system_error>

#include "core/error.hpp"
#include "io/text.hpp"

namespace histo::sql {
namespace {

// Long enough for a killed writer's locks to go, short enough to refuse a live one promptly.
constexpr int kBusyMilliseconds = 500;

}  // namespace

void Database::Close::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }

Database::Database(const std::string& path, std::string name, bool may_create) : name_(std::move(name)) {
  // With "./", names such as ":memory:" and "file:x" are plain files.
  const std::string file = path.empty() || path.starts_with('/') ? path : "./" + path;
  // Readers too ask to write, as they must roll back what a killed run left. SQLite settles for less.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create ? SQLITE_OPEN_CREATE : 0);
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(file.c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  check(status);
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
}

void Database::execute(const std::string& statements) {
  check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

int64_t Database::integer(const std::string& query) {
  Statement statement(*this, query);
  return statement.step() ? statement.integer(0) : 0;
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  if (status == SQLITE_BUSY)
    throw Error(name_ + " is in use by another process: try again when that has ended");
  std::string reason = sqlite3_errmsg(handle_.get());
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
  as_utf8(name.bytes) == name.bytes ? bind(index, name.bytes) : bind(index, Blob{name.bytes});
}

}  // namespace histo::sql
