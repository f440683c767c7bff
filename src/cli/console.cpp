#include "cli/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "cli/cli.hpp"
#include "io/output_file.hpp"
#include "io/text.hpp"
#include "render/result_json.hpp"
#include "render/result_table.hpp"
#include "render/skipped_advice.hpp"

namespace histo::cli {
namespace {

constexpr size_t kMostNotesOnATerminal = 20;
// Of those that speak of a kind of file, and not of the one file.
constexpr size_t kMostNotesOfAKind = 5;

}  // namespace

void say_notes(std::string_view kind, const std::vector<FileNote>& notes) {
  const size_t most = ::isatty(STDERR_FILENO) != 0 ? kMostNotesOnATerminal : notes.size();
  std::map<std::string_view, size_t> of_kind;
  size_t others = 0;
  for (const auto& [path, reason] : notes) {
    const bool is_shown =
        reason.starts_with("histo does not ") ? ++of_kind[reason] <= kMostNotesOfAKind : ++others <= most;
    if (is_shown) say(fmt::format("{}: {}: {}", kind, path, reason));
  }
  for (const auto& [reason, count] : of_kind) {
    if (count > kMostNotesOfAKind)
      say(fmt::format("{}: and {} more, which --json lists: {}", kind, with_commas(count - kMostNotesOfAKind),
                      reason));
  }
  if (others > most)
    say(fmt::format("{}: and {} more, which --json lists", kind, with_commas(others - most)));
}

void print(std::string_view text) {
  // Through a pipe of the usual 64 KiB, a long answer takes twice as long. Any other stdout refuses this.
  constexpr int kPipeBytes = 1 << 20;
  if (text.size() > kPipeBytes / 16) fcntl(STDOUT_FILENO, F_SETPIPE_SZ, kPipeBytes);
  write_all(STDOUT_FILENO, text, "to stdout");
}

void print_aside(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void say(std::string_view message) { print_aside(fmt::format("histo: {}\n", printable(message))); }

void say_why_no_gpu(const RunSummary& run) {
  if (!run.why_no_gpu.empty()) say((run.mode ? "" : "CUDA did not start: ") + run.why_no_gpu);
}

int exit_code_of(const Result& result) {
  if (result.counted == 0 && !result.run.has_shared_out) return kExitNoResult;
  return result.failed.empty() ? kExitFine : kExitSomeFailed;
}

int present(const Summary& summary, bool as_json) {
  const Result& result = summary.result;
  for (const FileNote& warning : summary.store_warnings) say(warning.reason);
  for (const std::string& advice : summary.advice) say(advice);
  for (const std::string& note : notes_on_missing_layers(result)) say(note);
  say_notes("warning", result.warnings);
  say_notes("failed", result.failed);
  for (const std::string& line : skipped_advice(result.skipped_kinds)) say(line);
  const bool any_wide = std::ranges::any_of(result.groups, &PixelFormat::is_wide, &Group::format);
  if (any_wide && result.options.bins && !result.options.range) {
    say("wide and float samples get a histogram only with --range");
  }
  if (result.counted == 0) {
    if (result.without_mask > 0)
      say("no mask fits an image's path: name the images' folder, the masks' with --mask, and any difference "
          "in their names with --mask-name");
    say(fmt::format("no image was counted{} ({})", result.run.has_shared_out ? " in this shard" : "",
                    outcomes_text(result)));
  }
  if (as_json) {
    stream_json(print, result);
  } else if (result.counted > 0) {
    print(result_text(result));
  }
  return exit_code_of(result);
}

}  // namespace histo::cli
