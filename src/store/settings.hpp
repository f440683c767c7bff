#pragma once

#include <cstdint>
#include <string>

#include "core/count_options.hpp"
#include "core/run_options.hpp"
#include "store/sqlite.hpp"

namespace histo {

// How a store's files were counted.
struct StoreSettings {
  CountOptions options;
  Limits limits;
  uint32_t shard_index = 0;
  uint32_t shard_count = 1;
  std::string directory;  // that relative paths start from
  bool complete = false;  // the last run reached its end
};

Limits wider_of(const Limits& a, const Limits& b);
// The options as they would be typed.
std::string as_flags(const CountOptions& options);

StoreSettings read_settings(sql::Database& database);
void write_settings(sql::Database& database, const StoreSettings& settings);

}  // namespace histo
