// Options go through the program's own parser, so a flag means the same everywhere.

#include "cli/options.hpp"

#include "api/state.hpp"
#include "cli/cli.hpp"
#include "cli/values.hpp"

namespace histo {
namespace {

void parse_into(CountJob& job, const std::string& name, const std::string& value) {
  if (name.empty() || name == "help" || name.find('=') != std::string::npos) {
    throw UsageError("there is no option '" + name + "'");
  }
  if (value.empty() || value.find('\0') != std::string::npos) throw UsageError(name + " needs a value");
  if (name == "output") {
    job.store = value;
    return;
  }
  cli::CommandLine line("", "", "");
  line.option("--shard", "", "",
              [&](const std::string& text) { job.scan.inputs.shard = cli::parse_shard(text); });
  cli::add_count_options(line, job.scan.counting);
  cli::add_run_options(line, job.scan.run);
  const std::string flag = "--" + name + "=" + value;
  if (!line.parse({&flag, 1}).empty()) throw UsageError("there is no option '" + name + "'");
}

}  // namespace

Options::Options() : state_(std::make_shared<detail::OptionsState>()) {}

Options& Options::set(const std::string& name, const std::string& value) {
  auto changed = std::make_shared<detail::OptionsState>(*state_);
  detail::with_standard_errors([&] { parse_into(changed->job, name, value); });
  state_ = std::move(changed);
  return *this;
}

Options& Options::on_progress(std::function<void(uint64_t, uint64_t)> report) {
  auto changed = std::make_shared<detail::OptionsState>(*state_);
  changed->job.scan.on_progress = [report = std::move(report)](const Progress& progress) {
    if (report) report(progress.done, progress.found);
  };
  state_ = std::move(changed);
  return *this;
}

Options& Options::stop_when(const std::atomic<bool>& flag) {
  auto changed = std::make_shared<detail::OptionsState>(*state_);
  changed->job.scan.cancel = &flag;
  state_ = std::move(changed);
  return *this;
}

int detail::run_program(int argc, char** argv) { return run_cli(argc, argv); }

}  // namespace histo
