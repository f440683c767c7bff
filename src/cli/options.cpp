#include "cli/options.hpp"

#include "cli/values.hpp"
#include "core/even_bins.hpp"

namespace histo::cli {
namespace {

using Text = const std::string&;

void add_limits(CommandLine& line, Limits& limits) {
  line.section("Limits (a file past one fails)");
  line.option("--max-image-memory", "SIZE", "For images that cannot be streamed (2GiB)",
              [&](Text text) { limits.image_memory = parse_size(text); });
  line.option("--max-pixels", "N", "In one image (2^40)",
              [&](Text text) { limits.pixels = parse_whole(text, 1, INT64_MAX); });
  line.option("--max-bands", "N", "In one image (4096)",
              [&](Text text) { limits.bands = static_cast<uint32_t>(parse_whole(text, 1, UINT16_MAX)); });
}

}  // namespace

void add_sample_options(CommandLine& line, CountOptions& options) {
  line.section("What is counted");
  line.option("--color", "MODE", "native (default), rgb, gray, or index for masks", [&](Text text) {
    options.color = parse_choice<ColorMode>(text, {{"native", ColorMode::native},
                                                   {"rgb", ColorMode::rgb},
                                                   {"gray", ColorMode::gray},
                                                   {"index", ColorMode::index}});
  });
  line.option("--ignore", "V", "Leave this value out of every channel; repeatable",
              [&](Text text) { options.ignore.push_back(parse_number(text)); });
  line.flag("--keep-nodata", "Count a file's own nodata value", options.keep_nodata);
}

void add_count_options(CommandLine& line, CountOptions& options) {
  add_sample_options(line, options);
  line.option("--bins", "N", "Even bins, over --range or the type's range", [&](Text text) {
    options.bins = static_cast<uint32_t>(parse_whole(text, 1, EvenBins::kMaxCount));
  });
  line.option("--range", "LO:HI", "What the bins cover (256 without --bins)",
              [&](Text text) { options.range = parse_range(text); });
}

void add_run_options(CommandLine& line, RunOptions& run) {
  line.section("How it runs (no count changes)");
  line.option("--device", "DEVICE", "auto (default), cpu, cuda, cuda:N, cuda:0,1, cuda:all",
              [&](Text text) { parse_device(text, run); });
  line.option("--mode", "MODE", "On a GPU: serial, bulk or streams (default)", [&](Text text) {
    run.mode = parse_choice<Mode>(text, {{"serial", Mode::serial},
                                         {"bulk", Mode::bulk},
                                         {"streams", Mode::streams},
                                         {"multi-stream", Mode::streams}});
  });
  line.option("--decode", "WHERE", "Of JPEGs: auto (default), cpu or gpu", [&](Text text) {
    run.decode = parse_choice<DecodeChoice>(
        text, {{"auto", DecodeChoice::automatic}, {"cpu", DecodeChoice::cpu}, {"gpu", DecodeChoice::gpu}});
  });
  line.option("--threads", "N", "Worker threads (all cores)", [&](Text text) {
    run.threads = static_cast<unsigned>(parse_whole(text, 1, RunOptions::kMaxThreads));
  });
  line.option("--streams", "N", "Batches in flight in streams mode", [&](Text text) {
    run.streams = static_cast<unsigned>(parse_whole(text, 1, RunOptions::kMaxStreams));
  });
  line.option("--batch-bytes", "SIZE", "The size of a batch, such as 32M",
              [&](Text text) { run.batch_bytes = parse_size(text); });
  add_limits(line, run.limits);
}

void add_view_options(CommandLine& line, Views& views, bool& as_json) {
  line.flag("--json", "Print JSON in place of the table", as_json);
  line.option("--per-image", "FILE", "Write a row an image, as .csv or .jsonl",
              [&](Text text) { views.per_image = text; });
  line.option("--plot", "FILE.svg", "Draw the histograms", [&](Text text) { views.plot = text; });
  line.option("--by", "folder", "Break the result down by top-level folder", [&](Text text) {
    views.by_folder = parse_choice<bool>(text, {{"folder", true}});
  });
}

}  // namespace histo::cli
