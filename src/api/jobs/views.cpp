#include "api/jobs/views.hpp"

#include "render/chart/histogram.hpp"
#include "store/database/lock.hpp"

namespace histo {

OpenViews::OpenViews(const Views& views, const CountOptions& options) : breakdowns_(options, views.summary) {
  if (views.wanted.by_class && !options.by_class) {
    throw UsageError("--by class needs a store that was counted with --mask and --by class");
  }
  if (views.plot && !has_extension(*views.plot, ".svg")) {
    throw UsageError("the plot's name must end in .svg: " + *views.plot);
  }
  for (const auto& path : {views.per_image, views.plot}) {
    if (path) refuse_store_as_output(*path);
  }
  if (views.per_image) per_image_ = PerImageFile::open(outputs_, *views.per_image, options, views.summary);
  if (views.plot) plot_ = &outputs_.add(*views.plot);
}

std::vector<RecordSink*> OpenViews::sinks() {
  std::vector<RecordSink*> sinks;
  if (per_image_) sinks.push_back(per_image_.get());
  if (breakdowns_.is_needed()) sinks.push_back(&breakdowns_);
  return sinks;
}

Summary OpenViews::finish(Result result, const std::function<void()>& last_step) {
  sort_notes(result);
  breakdowns_.add_to(result);
  if (result.counted > 0) {
    if (plot_ != nullptr) plot_->write(chart::draw_result(result).markup);
    if (per_image_) per_image_->finish();
    if (last_step) last_step();
    outputs_.commit();
  }
  return {std::move(result)};
}

void refuse_store_as_output(const std::string& path) {
  if (StoreLock::is_database(path)) throw UsageError(path + " is a store, which this output would replace");
}

}  // namespace histo
