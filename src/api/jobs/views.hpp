#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/breakdowns.hpp"
#include "analysis/summary.hpp"
#include "render/per_image/per_image.hpp"

namespace histo {

// What is wanted of a dataset besides its totals, whether it is counted now or read from a store.
struct Views {
  std::optional<std::string> per_image;  // a .csv or .jsonl file
  std::optional<std::string> plot;       // an .svg file
  SummaryOptions summary;
  CountOptions wanted;  // of a store: --by class asks that it has classes
};

// Opens the files at once, so that one that cannot be written stops the job before the work.
class OpenViews {
 public:
  OpenViews(const Views& views, const CountOptions& options);

  std::vector<RecordSink*> sinks();
  // A job adds its other files here, so that all appear together.
  Outputs& outputs() { return outputs_; }
  // Writes the files, unless nothing was counted. `last_step` runs just before they appear.
  Summary finish(Result result, const std::function<void()>& last_step = {});

 private:
  Outputs outputs_;
  std::unique_ptr<PerImageFile> per_image_;
  OutputFile* plot_ = nullptr;
  Breakdowns breakdowns_;
};

// Throws UsageError if a chart, a page or a table that is written to `path` would replace a store.
void refuse_store_as_output(const std::string& path);

}  // namespace histo
