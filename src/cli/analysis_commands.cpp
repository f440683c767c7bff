#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <sstream>

#include "api/jobs/flagged_paths.hpp"
#include "api/jobs/make_report.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "cli/progress_bar.hpp"
#include "core/option_values.hpp"
#include "io/text.hpp"
#include "render/analysis/audit.hpp"
#include "render/analysis/compare.hpp"
#include "render/skipped_advice.hpp"

namespace histo::cli {
namespace {

using Text = const std::string&;

constexpr size_t kRowsARule = 10;

// The options for datasets that are not stores, and so are counted first.
void add_scan_options(CommandLine& line, ScanRequest& request) {
  line.section("Which images are counted");
  add_choice_options(line, request.inputs);
  add_sample_options(line, request.counting, request.inputs.choice);
  add_run_options(line, request.run);
}

Rule rule_named(const std::string& name) {
  std::vector<std::string_view> names;
  for (const RuleFacts& facts : kRules) {
    if (facts.name == name) return facts.rule;
    names.push_back(facts.name);
  }
  throw UsageError(fmt::format("choose among {}", fmt::join(names, ", ")));
}

ValueRange parse_rising(Text text, const char* otherwise) {
  const ValueRange range = parse_range(text);
  if (!std::isnormal(range.high - range.low) || range.low > range.high) throw UsageError(otherwise);
  return range;
}

// A threshold in another unit, such as a percentage, would flag every image or none.
double parse_threshold(Text text, ThresholdUnit unit) {
  switch (unit) {
    case ThresholdUnit::share:
      return parse_between(text, 0, 1, "a share from 0 to 1 is needed, such as 0.25 for 25%");
    case ThresholdUnit::bits:
      return parse_between(text, 0, 8, "a number of bits from 0 to 8 is needed");
    case ThresholdUnit::factor:
      return parse_between(text, std::nextafter(1.0, 2.0), DBL_MAX,
                           "a factor above 1 is needed, such as 2 for twice or half");
    case ThresholdUnit::deviations:
      break;
  }
  return parse_between(text, 0, DBL_MAX, "a number of 0 or more is needed");
}

// A limit of the whole range or more would let every dataset pass.
double parse_distance_limit(Text text) {
  return parse_between(text, 0, std::nextafter(1.0, 0.0),
                       "a share from 0 to under 1 is needed, such as 0.02 for 2%");
}

void add_audit_options(CommandLine& line, AuditOptions& options) {
  line.section("Rules (each flags an image if...)");
  for (const RuleFacts& facts : kRules) {
    if (!facts.threshold) continue;
    line.option(
        fmt::format("--{}", facts.name), "X",
        fmt::format("{} ({})", fmt::format(fmt::runtime(facts.meaning), "X"), *facts.threshold),
        [&](Text text) { options.thresholds[index_of(facts.rule)] = parse_threshold(text, facts.unit); });
  }
  line.section("Choice of rules");
  line.option("--only", "RULE,...", "Those above, failed, identical or equal-histograms", [&](Text text) {
    if (options.left_out.none()) options.left_out.set();
    std::istringstream names(text);
    for (std::string name; std::getline(names, name, ',');)
      options.left_out.reset(index_of(rule_named(name)));
  });
  line.option("--scale", "BLACK:WHITE", "For samples of more than 8 bits (from the data)",
              [&](Text text) { options.scale = parse_rising(text, "black must be below white"); });
}

std::vector<Dataset> open_with_progress(std::span<const std::string> paths, ScanRequest& request,
                                        const SummaryOptions& summary) {
  const ProgressBar progress(request);
  return open_datasets(paths, request, summary);
}

// Says the datasets' notes, and gives the exit code that they call for.
int account_for(std::span<const Dataset> datasets) {
  int exit_code = kExitFine;
  RunSummary run;
  SkippedKinds skipped;
  for (const Dataset& dataset : datasets) {
    const Result& result = dataset.survey.result;
    for (const std::string& note : dataset.notes) say(note);
    say_notes("warning", result.warnings);
    if (run.why_no_gpu.empty()) run = result.run;
    skipped.add(result.skipped_kinds);
    exit_code = std::max(exit_code, exit_code_of(result));
  }
  say_why_no_gpu(run);
  for (const std::string& line : skipped_advice(skipped)) say(line);
  return exit_code;
}

// Gives whether a channel has samples on one side only.
bool say_caveats(const Comparison& comparison) {
  bool lacks_channel = false;
  for (const GroupComparison& group : comparison.groups) {
    for (const ChannelComparison& channel : group.channels) {
      const std::string name = group.format.name() + " " + channel.name;
      if (channel.is_empty_on_one_side) say(name + " has samples on one side only");
      if (channel.is_rough) say(name + " varies by under 2% of its size, so its pooled distances are rough");
      lacks_channel |= channel.is_empty_on_one_side;
    }
  }
  return lacks_channel;
}

void say_what_the_limit_misses(const Comparison& comparison) {
  constexpr double kLeastShareUsed = 1.0 / 8;
  for (const GroupComparison& group : comparison.groups) {
    const std::string format = group.format.name();
    double used = 0;
    double range = 0;
    for (const ChannelComparison& channel : group.channels) {
      used = std::max(used, channel.span);
      range = std::max(range, channel.range);
    }
    if (group.channels.empty()) {
      say(fmt::format("--fail-above does not cover {} in {}, which is on one side only",
                      count_of(group.images_a + group.images_b, "image"), format));
    } else if (group.format.is_labels()) {
      say("--fail-above takes class numbers for magnitudes; judge masks by the Jensen-Shannon distance");
    } else if (used > 0 && used < kLeastShareUsed * range) {
      say(fmt::format("{} spans only {} of the {} that its distances are shares of; --range sets that",
                      format, short_number(used), short_number(range)));
    }
  }
}

std::string formats_text(const Survey& survey) {
  std::vector<std::string> names;
  for (const Group& group : survey.result.groups) names.push_back(group.format.name());
  return fmt::format("{} has {}", survey.name, fmt::join(names, ", "));
}

std::string path_list(std::span<const std::string> paths, char separator) {
  const bool on_terminal = ::isatty(STDOUT_FILENO) != 0;
  std::string text;
  for (const std::string_view path : paths) {
    if (path.find(separator) != std::string_view::npos) {
      throw Error(fmt::format("the name {} has a line break: use --null and xargs -0", path));
    }
    if (path.starts_with('-')) text += "./";  // or the next program would take it for an option
    text.append(on_terminal ? printable(path) : path).push_back(separator);
  }
  return text;
}

}  // namespace

int compare_command(Arguments arguments) {
  ScanRequest request;
  bool as_json = false;
  std::optional<double> limit;
  std::optional<ValueRange> range;
  CommandLine line("histo compare [OPTIONS] A B",
                   "Measure how two datasets differ. Each is a store, a folder or an archive.",
                   "Examples:\n"
                   "  histo compare train/ val/\n"
                   "  histo compare last-week.db incoming/ --fail-above 0.02");
  line.flag("--json", "Print JSON in place of the table", as_json);
  line.option("--fail-above", "X", "Exit 4 if a channel's pooled Wasserstein distance exceeds X",
              [&](Text text) { limit = parse_distance_limit(text); });
  line.option("--range", "LO:HI", "What that distance is a share of, such as 0:4095 for 12-bit data",
              [&](Text text) { range = parse_rising(text, "LO must be below HI"); });
  SummaryOptions summary;
  add_options(line, OptionTopic::summary, {.counting = &request.counting, .summary = &summary});
  add_scan_options(line, request);
  const std::vector<std::string> paths = line.parse(arguments);
  if (paths.size() != 2) throw UsageError("name two stores, folders or archives");

  const std::vector<Dataset> sides = open_with_progress(paths, request, summary);
  const int exit_code = account_for(sides);
  for (const Dataset& side : sides) {
    say_notes("failed", side.survey.result.failed);
    require_images(side);
  }
  const Comparison comparison = compare(sides[0].survey, sides[1].survey, range);
  const std::optional<double> largest = comparison.largest_distance();
  if (!largest) {
    throw Error(fmt::format("no format in common: {}, and {}; --color=rgb joins formats of one depth",
                            formats_text(sides[0].survey), formats_text(sides[1].survey)));
  }
  print(as_json ? comparison_json(comparison) : comparison_text(comparison));
  const bool lacks_channel = say_caveats(comparison);
  if (limit) say_what_the_limit_misses(comparison);
  if (limit && lacks_channel) return kExitAboveLimit;
  if (!limit || *largest <= *limit) return exit_code;
  say(fmt::format("a Wasserstein distance of {:.4g} is above {}", *largest, *limit));
  return kExitAboveLimit;
}

int audit_command(Arguments arguments) {
  ScanRequest request;
  AuditOptions options;
  bool as_json = false;
  bool all = false;
  bool as_paths = false;
  bool with_nulls = false;
  CommandLine line("histo audit [OPTIONS] X",
                   "List the suspect images of a store, a folder or an archive. Nothing is deleted.",
                   "Examples:\n"
                   "  histo audit run.db --dark 0.1\n"
                   "  histo audit images/ --only failed,blank -0 | xargs -0 mv --backup=t -t rejects/");
  line.flag("--json", "Print all findings as JSON", as_json);
  line.flag("--all", "List all findings, not only the worst ten of a rule", all);
  line.flag("--paths", "Print bare paths; of duplicates, all but the first", as_paths);
  line.flag("-0,--null", "The same, each ending in a zero byte, for xargs -0", with_nulls);
  add_audit_options(line, options);
  add_scan_options(line, request);
  const std::vector<std::string> paths = line.parse(arguments);
  if (paths.size() != 1) throw UsageError("name one store, folder or archive");
  if (as_json && (as_paths || with_nulls)) throw UsageError("choose either --json or bare paths");

  const std::vector<Dataset> datasets = open_with_progress(paths, request, {});
  const int exit_code = account_for(datasets);
  const Audit found = audit(*datasets[0].store, datasets[0].survey, options, request.cancel);
  for (const auto& [format, scale] : found.scales) {
    if (!is_too_narrow_for_sketch(format, scale)) continue;
    say(format.name() + " varies by under 2% of its size, so of the rules on tone only blank applies");
  }
  if (as_paths || with_nulls) {
    const FlaggedPaths flagged = flagged_paths(*datasets[0].store, found, request.cancel);
    print(path_list(flagged.paths, with_nulls ? '\0' : '\n'));
    if (flagged.changed > 0) {
      say(fmt::format("left out {} that changed since the count", count_of(flagged.changed, "flagged file")));
    }
  } else {
    print(as_json ? audit_json(found) : audit_text(found, all ? SIZE_MAX : kRowsARule));
  }
  require_images(datasets[0]);
  return exit_code;
}

int report_command(Arguments arguments) {
  ScanRequest request;
  AuditOptions options;
  std::string output;
  CommandLine line("histo report [OPTIONS] X [Y] -o FILE.html",
                   "Write one page about a store, a folder or an archive, or about two.",
                   "Examples:\n"
                   "  histo report run.db -o report.html\n"
                   "  histo report train/ val/ -o report.html");
  line.option("-o,--output", "FILE.html", "The page to write", [&](Text text) { output = text; });
  SummaryOptions summary;
  add_options(line, OptionTopic::summary, {.counting = &request.counting, .summary = &summary});
  add_audit_options(line, options);
  add_scan_options(line, request);
  const std::vector<std::string> paths = line.parse(arguments);
  if (output.empty()) throw UsageError("name the page to write with -o");

  ProgressBar progress(request);
  const std::vector<Dataset> datasets = make_report(paths, output, request, summary, options);
  progress.wipe();
  const int exit_code = account_for(datasets);
  say(fmt::format("wrote {}{}", output,
                  exit_code == kExitSomeFailed ? ", which lists the files that failed" : ""));
  return exit_code;
}

}  // namespace histo::cli
