#include <fmt/format.h>

#include <cmath>

#include "bench/experiments/experiments.hpp"
#include "bench/experiments/routes.hpp"
#include "bench/gpu/seam.hpp"
#include "bench/harness/analysis.hpp"
#include "bench/harness/present.hpp"

namespace histo::bench::offload {
namespace {

constexpr size_t kImagePixels = 256 * 256;
constexpr const char* kCpu = "CPU";
constexpr const char* kResident = "GPU, no transfers";
constexpr const char* kPinned = "GPU, from pinned memory";
constexpr const char* kPageable = "GPU, from pageable memory";

std::vector<SizedTime> times_of(const Section& section, std::string_view name, std::string_view key) {
  std::vector<SizedTime> times;
  for (const Case* each : section.select(name)) times.push_back({(*each)["bytes"], (*each)[key]});
  return times;
}

void add_size(const Context& context, Section& section, size_t bytes, const HostBytes& pinned,
              std::array<std::optional<PixelScanner>, 2>& scanners, double start_seconds) {
  const Dataset dataset(Shape::filling(bytes, kGray8, std::min(bytes, kImagePixels)), Content::photo);
  const HostImages pageable = HostImages::of(dataset, pageable_bytes(bytes));
  const auto add = [&](const char* name, Route route, const std::function<Trial(PixelScanner&)>& make_trial) {
    section.add(name, {{"bytes", pageable.bytes}}, [&](Case& each) {
      std::optional<PixelScanner>& scanner = scanners[route.mode.has_value()];
      if (!scanner) scanner.emplace(route.options(context));
      context.time(each, make_trial(*scanner));
      each.set_bandwidth(pageable.bytes);
      if (route.mode) each.set("with_start_seconds", start_seconds + each["seconds"]);
    });
  };
  const Route gpu{Mode::streams};
  HostImages in_pinned;
  add(kCpu, {}, [&](PixelScanner& scanner) { return pageable.totals_trial(scanner); });
  add(kResident, gpu, [&](PixelScanner&) { return resident_count_trial(dataset); });
  add(kPinned, gpu, [&](PixelScanner& scanner) {
    in_pinned = HostImages::of(dataset, pinned);
    return in_pinned.totals_trial(scanner);
  });
  add(kPageable, gpu, [&](PixelScanner& scanner) { return pageable.totals_trial(scanner); });
}

// Adds the figure to the section.
std::string break_even_text(Section& section, const std::string& figure, const char* name,
                            std::string_view key) {
  const std::vector<SizedTime> cpu = times_of(section, kCpu, "seconds");
  const double bytes = break_even(cpu, times_of(section, name, key));
  section.figures.emplace_back(figure, bytes);
  if (std::isinf(bytes)) return "at no size";
  return fmt::format("from {}{}", bytes_text(bytes), bytes > cpu.back().bytes ? " (extrapolated)" : "");
}

void conclude(Section& section) {
  const std::string resident = break_even_text(section, "resident_break_even_bytes", kResident, "seconds");
  const std::string pinned = break_even_text(section, "pinned_break_even_bytes", kPinned, "seconds");
  const std::string pageable = break_even_text(section, "pageable_break_even_bytes", kPageable, "seconds");
  const std::string started =
      break_even_text(section, "with_start_break_even_bytes", kPageable, "with_start_seconds");
  section.finding = fmt::format(
      "On decoded pixels the GPU beats the CPU: without transfers {}, out of pinned memory {}, out of "
      "pageable memory {}, and with CUDA's start as well {}.",
      resident, pinned, pageable, started);
}

std::string draw_times(const Section& section) {
  chart::LineChart chart{.title = section.title, .x = axis_of("bytes", true), .y = axis_of("seconds", true)};
  const auto add_series = [&](const std::string& label, const char* name, std::string_view key) {
    chart::Series series{.name = label, .dashed = key != "seconds"};
    for (const auto [bytes, seconds] : times_of(section, name, key))
      series.points.push_back({bytes, seconds});
    if (!series.points.empty()) chart.series.push_back(series);
  };
  for (const char* name : {kCpu, kResident, kPinned, kPageable}) add_series(name, name, "seconds");
  add_series("the same, plus CUDA's start", kPageable, "with_start_seconds");
  return draw(chart).markup;
}

}  // namespace

void sizes(const Context& context, Section& section) {
  const Case& start = section.add("CUDA's start", {}, [&](Case& each) {
    context.require_gpu();
    context.time(each, cuda_life_trial(context.machine.gpu));
  });
  const size_t most_bytes = context.fit(kGiB);
  HostBytes pinned;
  if (context.has_gpu()) {
    use_gpu(context.machine.gpu);
    pinned = pinned_bytes(most_bytes);
  }
  std::array<std::optional<PixelScanner>, 2> scanners;  // the CPU's and the GPU's
  for (const size_t bytes : sweep(kKiB, most_bytes, 4)) {
    add_size(context, section, bytes, pinned, scanners, start["seconds"]);
  }
  if (section.has(Status::error)) return;
  if (context.has_gpu()) {
    conclude(section);
  } else {
    const Case& largest = *section.select(kCpu).back();
    section.finding = fmt::format("The CPU counts {} at {:.1f} GB/s.", bytes_text(largest["bytes"]),
                                  largest["gb_per_second"]);
  }
  section.charts.push_back(draw_times(section));
}

}  // namespace histo::bench::offload
