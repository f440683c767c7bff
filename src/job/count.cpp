#include "job/count.hpp"

#include <algorithm>
#include <cmath>

#include "core/even_bins.hpp"

namespace histo {

CountOptions checked(CountOptions options) {
  std::erase_if(options.ignore, [](long double value) { return !std::isfinite(value); });  // never counted
  std::ranges::sort(options.ignore);
  options.ignore.erase(std::unique(options.ignore.begin(), options.ignore.end()), options.ignore.end());
  if (const auto bins = EvenBins::requested(PixelFormat{}, options)) options.bins = bins->count();
  return options;
}

Summary count(CountJob job) {
  ScanRequest& request = job.scan;
  request.counting = checked(request.counting);
  OpenViews views(job.views, request.counting);
  std::ranges::copy(views.sinks(), std::back_inserter(request.sinks));
  std::ranges::copy(views.paths(), std::back_inserter(request.inputs.own_files));
  return views.finish(scan(request));
}

}  // namespace histo
