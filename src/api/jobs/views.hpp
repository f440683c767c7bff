#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/by_folder.hpp"
#include "analysis/summary.hpp"
#include "render/per_image.hpp"

namespace histo {

// What is wanted of a dataset besides its totals, whether it is counted now or read from a store.
struct Views {
  std::optional<std::string> per_image;  // a .csv or .jsonl file
  std::optional<std::string> plot;       // an .svg file
  bool by_folder = false;
};

// Opens the files at once, so that one that cannot be written stops the job before the work.
class OpenViews {
 public:
  OpenViews(const Views& views, const CountOptions& options);

  std::vector<RecordSink*> sinks();
  std::vector<std::string> paths() const;
  // Writes the files, unless nothing was counted.
  Summary finish(Result result);

 private:
  std::unique_ptr<PerImageFile> per_image_;
  std::optional<OutputFile> plot_;
  std::optional<ByFolder> by_folder_;
};

}  // namespace histo
