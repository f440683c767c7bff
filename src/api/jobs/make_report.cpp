#include "api/jobs/make_report.hpp"

#include "api/jobs/thumbnails.hpp"
#include "api/jobs/views.hpp"
#include "io/output_file.hpp"

namespace histo {

std::vector<Dataset> make_report(std::span<const std::string> paths, const std::string& output,
                                 ScanRequest request, const SummaryOptions& summary,
                                 const AuditOptions& options) {
  if (paths.empty() || paths.size() > 2) throw UsageError("name one or two stores, folders or archives");
  if (!has_extension(output, ".html") && !has_extension(output, ".htm")) {
    throw UsageError("the report's name must end in .html: " + output);
  }
  refuse_store_as_output(output);
  Outputs outputs;
  OutputFile& file = outputs.add(output);
  request.inputs.own_files = outputs.paths();
  std::vector<Dataset> datasets = open_datasets(paths, request, summary);
  std::vector<Audit> audits;
  Thumbnails thumbnails;
  for (const Dataset& dataset : datasets) {
    require_images(dataset);
    audits.push_back(audit(*dataset.store, dataset.survey, options, request.cancel));
    thumbnails.merge(thumbnails_for(audits.back(), request));
  }
  file.write(report_html(audits, thumbnails));
  outputs.commit();
  return datasets;
}

}  // namespace histo
