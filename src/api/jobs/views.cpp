#include "api/jobs/views.hpp"

#include <algorithm>

#include "core/path_order.hpp"
#include "render/chart/histogram.hpp"

namespace histo {

OpenViews::OpenViews(const Views& views, const CountOptions& options) {
  if (views.plot && !has_extension(*views.plot, ".svg")) {
    throw UsageError("the plot's name must end in .svg: " + *views.plot);
  }
  if (views.per_image) per_image_ = PerImageFile::open(*views.per_image, options);
  if (views.plot) plot_.emplace(*views.plot);
  if (views.by_folder) by_folder_.emplace();
}

std::vector<RecordSink*> OpenViews::sinks() {
  std::vector<RecordSink*> sinks;
  if (per_image_) sinks.push_back(per_image_.get());
  if (by_folder_) sinks.push_back(&*by_folder_);
  return sinks;
}

std::vector<std::string> OpenViews::paths() const {
  std::vector<std::string> paths;
  if (per_image_) paths = per_image_->file().paths();
  if (plot_) std::ranges::copy(plot_->paths(), std::back_inserter(paths));
  return paths;
}

Summary OpenViews::finish(Result result) {
  // So that the same files give the same result, in whatever order or shards they came.
  std::ranges::stable_sort(result.failed, comes_before, &FileNote::path);
  std::ranges::stable_sort(result.warnings, comes_before, &FileNote::path);
  if (result.counted > 0) {
    if (plot_) plot_->write(chart::draw_result(result).markup);
    if (per_image_) per_image_->commit();
    if (plot_) plot_->commit();
  }
  Summary summary{std::move(result)};
  if (by_folder_) summary.folders = by_folder_->finish();
  return summary;
}

}  // namespace histo
