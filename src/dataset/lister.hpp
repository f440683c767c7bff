#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_options.hpp"
#include "core/record_sink.hpp"
#include "core/run_options.hpp"
#include "dataset/foreign/helper.hpp"
#include "dataset/input.hpp"

namespace histo {

struct InputSpec {
  std::vector<std::string> paths;         // files, folders, containers, URLs, and "-"
  std::optional<std::string> files_from;  // a list of more of them; "-" is stdin
  Shard shard;
  // What this run writes. Should it lie among the inputs, it is no part of the dataset.
  std::vector<std::string> own_files;
  // Entries of an earlier listing. They come first, just as they are.
  std::vector<Input> found;
  InputOptions choice;
  std::shared_ptr<foreign::Items> feed;     // what the caller has in memory
  std::shared_ptr<foreign::Helper> helper;  // without one, URLs and Parquet are not read
  RecordCache* cache = nullptr;             // what it knows is not fetched ahead

  // What the codecs know. Null: no name is an image's.
  bool (*has_image_name)(std::string_view path) = nullptr;
  // By a file's first bytes. A member for which it is false is not unpacked. Null: any may be an image.
  bool (*may_be_image)(Bytes head, std::string_view path) = nullptr;
};

// Yields a dataset's entries in a fixed order. For one thread at a time.
class Lister {
 public:
  virtual ~Lister() = default;

  virtual std::optional<Input> next() = 0;
  // A cheap guess at how many entries follow those given so far; 0 if there is no telling.
  virtual uint64_t entries_to_come() const { return 0; }
  // From any thread: ends a wait within next(), now or later, with Cancelled.
  virtual void abandon() {}
};

// Throws Error if one of `spec.paths`, or the list, does not exist. `cancel` ends a wait for the list.
std::unique_ptr<Lister> list_inputs(const InputSpec& spec, const Limits& limits,
                                    const std::atomic<bool>* cancel = nullptr);
// The same entries before any is filtered or opened, for InputSpec::found.
std::unique_ptr<Lister> list_unopened(const InputSpec& spec, const std::atomic<bool>* cancel);

}  // namespace histo
