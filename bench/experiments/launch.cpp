#include <fmt/format.h>

#include <numeric>

#include "bench/experiments/experiments.hpp"
#include "bench/gpu/kernels.hpp"
#include "bench/gpu/seam.hpp"
#include "bench/gpu/tools.hpp"
#include "bench/harness/present.hpp"

namespace histo::bench::launch {
namespace {

constexpr unsigned kUpdates = 1000;
// So few that a launch costs more than its work.
constexpr size_t kValues = 32768;

using Graph = std::unique_ptr<CUgraph_st, cuda::Releaser<cudaGraphDestroy>>;
using GraphExec = std::unique_ptr<CUgraphExec_st, cuda::Releaser<cudaGraphExecDestroy>>;

GraphExec capture(cudaStream_t stream, const std::function<void()>& queue_work) {
  cuda::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "starting a graph");
  queue_work();
  cudaGraph_t captured = nullptr;
  cuda::check(cudaStreamEndCapture(stream, &captured), "capturing a graph");
  const Graph graph(captured);
  cudaGraphExec_t executable = nullptr;
  cuda::check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "preparing a graph");
  return GraphExec(executable);
}

}  // namespace

void updates(const Context& context, Section& section) {
  std::vector<uint32_t> initial(kValues);
  std::iota(initial.begin(), initial.end(), 0);
  std::vector<uint32_t> expected(kValues);
  std::ranges::transform(initial, expected.begin(), Update{}.repeated(kUpdates));
  const DeviceBuffer<uint32_t> values(kValues);
  const cuda::Stream stream = cuda::make_stream();

  const auto time = [&](Case& each, const std::function<void()>& queue_work) {
    const auto run = [&] {
      values.write(initial.data());
      return Sample{host_seconds([&] {
        queue_work();
        wait_for(stream.get());
      })};
    };
    context.time(each, {.run = run, .is_right = [&] { return values.read() == expected; }});
    each.set("update_seconds", each["seconds"] / kUpdates);
  };
  const auto launch_each = [&] {
    for (unsigned i = 0; i < kUpdates; ++i) update_values(values.get(), kValues, 1, stream.get());
  };
  const Figures parameters{{"updates", kUpdates}, {"values", kValues}};
  const Case& launches =
      section.add("a launch an update", parameters, [&](Case& each) { time(each, launch_each); });
  const Case& loop = section.add("one kernel that loops", parameters, [&](Case& each) {
    time(each, [&] { update_values(values.get(), kValues, kUpdates, stream.get()); });
  });
  const Case& graphed = section.add("CUDA graph", parameters, [&](Case& each) {
    GraphExec graph;
    const double setup = host_seconds([&] { graph = capture(stream.get(), launch_each); });
    time(each, [&] { cuda::check(cudaGraphLaunch(graph.get(), stream.get()), "launching a graph"); });
    each.set("setup_seconds", setup);
  });
  for (Case& each : section.cases) each.set("speedup", launches["seconds"] / each["seconds"]);
  section.finding =
      fmt::format("A launch costs {}; a graph is {:.1f} times as fast, and a kernel that loops {:.1f} times.",
                  seconds_text(launches["update_seconds"]), graphed["speedup"], loop["speedup"]);
  add_bars(section, section.title, "seconds", section.select(""));
}

void life(const Context& context, Section& section) {
  const Case& start = section.add("start-up", {}, [&](Case& each) {
    const Sample medians = context.time(each, cuda_life_trial(context.machine.gpu));
    each.set("driver_seconds", medians[kDriverStart]);
    each.set("context_seconds", medians[kContextStart]);
    each.set("first_kernel_seconds", medians[kFirstKernel]);
    each.set("tear_down_seconds", medians[kTearDown]);
  });
  if (!start.ok()) return;
  section.finding =
      fmt::format("A new process waits {} for its first result from the GPU, and takes {} to end.",
                  seconds_text(start["seconds"]), seconds_text(start["tear_down_seconds"]));
  chart::BarChart steps{.title = section.title, .axis = axis_of("seconds", false)};
  for (const auto& [key, seconds] : start.metrics) steps.bars.push_back({heading_of(key), seconds});
  section.charts.push_back(draw(steps).markup);
}

}  // namespace histo::bench::launch
