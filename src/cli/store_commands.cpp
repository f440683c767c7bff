#include "api/jobs/merge.hpp"
#include "api/jobs/saved.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "cli/signals.hpp"

namespace histo::cli {

int show_command(Arguments arguments) {
  Views views;
  bool as_json = false;
  CommandLine line("histo show [OPTIONS] STORE", "Print a saved result, without reading an image.",
                   "Examples:\n"
                   "  histo show run.db --by folder\n"
                   "  histo show run.db --per-image rows.csv --plot histograms.svg");
  add_view_options(line, views, views.wanted, as_json);
  const std::vector<std::string> paths = line.parse(arguments);
  if (paths.size() != 1) throw UsageError("name one store");
  return present(show(paths[0], views, &stop_requested()), as_json);
}

int merge_command(Arguments arguments) {
  std::string output;
  Views views;
  bool as_json = false;
  CommandLine line("histo merge [OPTIONS] STORE... -o ALL",
                   "Join stores, taking each file once, and print the result.",
                   "Example:\n  histo merge shard-*.db -o all.db");
  line.option("-o,--output", "FILE", "The store to write", [&](const std::string& text) { output = text; });
  add_view_options(line, views, views.wanted, as_json);
  const std::vector<std::string> paths = line.parse(arguments);
  if (output.empty()) throw UsageError("name the store to write with -o");
  return present(merge({paths}, output, views, &stop_requested()), as_json);
}

}  // namespace histo::cli
