#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "render/chart/text.hpp"
#include "render/profile.hpp"

namespace histo {
namespace {

// Stages that share a resource take turns on it; those of different resources run side by side.
enum class Resource : uint8_t { workers, lister, collector, cuda_setup, upload, download, kernels, none };

Resource resource_of(const StageSummary& summary) {
  const std::string_view name = summary.stage;
  if (name == stage::kWaitForGpu) return Resource::none;
  if (name == stage::kList) return Resource::lister;
  if (name == stage::kCollect) return Resource::collector;
  if (name == stage::kCopyToDevice) return Resource::upload;
  if (name == stage::kCopyToHost) return Resource::download;
  if (summary.on_gpu) return Resource::kernels;
  if (name == stage::kCudaStart || name == stage::kPinnedAllocation || name == stage::kDeviceAllocation) {
    return Resource::cuda_setup;
  }
  return Resource::workers;
}

struct Load {
  double seconds = 0;  // of the run, for which the resource was busy
  const StageSummary* largest = nullptr;
};

std::string time_text(double seconds) { return chart::quantity(seconds, chart::Unit::seconds); }

// Streams run side by side, so the GPU's totals can exceed the run's time while it has room to spare.
bool threads_wait_for_gpu(std::span<const StageSummary> stages) {
  constexpr double kLeastShareOfWork = 0.1;
  std::map<Resource, double> seconds;
  for (const StageSummary& summary : stages) seconds[resource_of(summary)] += summary.total;
  return seconds[Resource::none] >= kLeastShareOfWork * seconds[Resource::workers];
}

std::string bottleneck(std::span<const StageSummary> stages, double run_seconds, unsigned threads) {
  const bool gpu_may_limit = threads_wait_for_gpu(stages);
  std::map<Resource, Load> loads;
  for (const StageSummary& summary : stages) {
    const Resource resource = resource_of(summary);
    if (resource == Resource::none || (summary.on_gpu && !gpu_may_limit)) continue;
    Load& load = loads[resource];
    // No number of threads shortens the longest call.
    load.seconds +=
        resource == Resource::workers ? std::max(summary.total / threads, summary.max) : summary.total;
    if (load.largest == nullptr || summary.total > load.largest->total) load.largest = &summary;
  }
  if (loads.empty()) return "";
  const auto& [resource, load] =
      *std::ranges::max_element(loads, {}, [](const auto& entry) { return entry.second.seconds; });
  static const std::map<Resource, std::string_view> kSubjects{
      {Resource::workers, "Work on the CPU"},
      {Resource::lister, "Finding the files"},
      {Resource::collector, "Writing results in order"},
      {Resource::cuda_setup, "Setting CUDA up"},
      {Resource::upload, "Copying to the GPU"},
      {Resource::download, "Copying back"},
      {Resource::kernels, "Work on the GPU"}};
  return fmt::format("Bottleneck: {}. {} fills {:.0f}% of the run's {}.\n", load.largest->stage,
                     kSubjects.at(resource), 100 * std::min(load.seconds / run_seconds, 1.0),
                     time_text(run_seconds));
}

void add_rows(std::string& table, std::string_view heading, std::span<const StageSummary> stages,
              bool on_gpu) {
  constexpr std::string_view kRow = "{:>7} {:>10} {:>9} {:>10} {:>10} {:>10}  {}\n";
  double busy = 0;
  std::vector<StageSummary> rows;
  for (const StageSummary& summary : stages) {
    if (summary.on_gpu != on_gpu) continue;
    rows.push_back(summary);
    if (resource_of(summary) != Resource::none) busy += summary.total;
  }
  if (rows.empty()) return;
  table += fmt::format("{}\n", heading);
  table += fmt::format(kRow, "share", "total", "calls", "mean", "min", "max", "stage");
  for (const StageSummary& row : rows) {
    const std::string share = resource_of(row) == Resource::none
                                  ? "idle"
                                  : fmt::format("{:.1f}%", busy > 0 ? 100 * row.total / busy : 0);
    table += fmt::format(kRow, share, time_text(row.total), row.calls, time_text(row.total / row.calls),
                         time_text(row.min), time_text(row.max), row.stage);
  }
}

}  // namespace

std::string profile_table(std::span<const StageSummary> stages, double run_seconds, unsigned threads) {
  std::string table;
  add_rows(table, fmt::format("Host, summed over {} {}", threads, threads == 1 ? "thread" : "threads"),
           stages, false);
  add_rows(table, "GPU, summed over its streams", stages, true);
  return table + bottleneck(stages, run_seconds, threads);
}

}  // namespace histo
