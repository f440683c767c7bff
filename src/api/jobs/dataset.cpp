#include "api/jobs/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/breakdowns.hpp"
#include "api/jobs/count.hpp"
#include "api/jobs/saved.hpp"
#include "core/option_text.hpp"
#include "dataset/paths/named.hpp"
#include "render/result_table.hpp"

namespace histo {
namespace {

// Bins only change how counts are shown.
bool count_alike(const CountOptions& a, const CountOptions& b) {
  return std::ranges::all_of(option_table(), [&](const Option& option) {
    return !option.changes_counts() || option.topic == OptionTopic::bins ||
           option.texts(a) == option.texts(b);
  });
}

}  // namespace

std::vector<Dataset> open_datasets(std::span<const std::string> paths, ScanRequest request,
                                   const SummaryOptions& summary) {
  const Breakdowns refuses_a_bad_pattern({}, summary);
  if (std::ranges::count_if(paths, is_stdin) > 1) throw UsageError("stdin can be read only once");
  // These two may be given for a folder beside a store, without the store's other options.
  const bool names_masks = std::exchange(request.counting.has_mask, false);
  const bool wants_classes = std::exchange(request.counting.by_class, false);
  bool options_are_set = !count_alike(checked(request.counting), {});
  request.counting.has_mask = names_masks;
  request.counting.by_class = wants_classes;
  request.counting = options_are_set ? checked(request.counting) : request.counting;
  std::vector<Dataset> datasets(paths.size());
  for (size_t i = 0; i < paths.size(); ++i) {
    require_existing(expanded_paths({paths[i]}));
    if (!StoreLock::is_database(paths[i])) continue;
    datasets[i].store = open_saved(paths[i], datasets[i].notes);
    note_if_shard(*datasets[i].store, datasets[i].notes);
    request.inputs.own_files.push_back(paths[i]);
    const CountOptions& options = datasets[i].store->settings().options;
    if ((options_are_set && !count_alike(options, request.counting)) || (names_masks && !options.has_mask) ||
        (wants_classes && !options.by_class)) {
      throw Error(fmt::format("{} was made with other counting options ({}, not {})", paths[i],
                              typed_flags(options), typed_flags(request.counting)));
    }
    request.counting = options;
    options_are_set = true;
  }
  request.counting = checked(request.counting);
  for (size_t i = 0; i < paths.size(); ++i) {
    Dataset& dataset = datasets[i];
    std::string why_no_gpu;
    if (!dataset.store) {
      dataset.store = Store::create_draft("", "the temporary store in $TMPDIR", request.counting);
      request.inputs.paths = {paths[i]};
      why_no_gpu = scan_into(*dataset.store, request).run.why_no_gpu;
    }
    dataset.survey = survey_of(*dataset.store, summary, request.cancel);
    dataset.survey.name = shown_path(paths[i]);
    dataset.survey.result.run.why_no_gpu = why_no_gpu;
  }
  return datasets;
}

void require_images(const Dataset& dataset) {
  const Survey& survey = dataset.survey;
  if (survey.result.counted > 0) return;
  throw Error(fmt::format("no image was counted in {} ({})", survey.name, outcomes_text(survey.result)));
}

}  // namespace histo
