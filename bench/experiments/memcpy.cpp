#include <fmt/format.h>

#include <cstring>

#include "bench/experiments/experiments.hpp"
#include "bench/gpu/seam.hpp"
#include "bench/gpu/tools.hpp"
#include "bench/harness/analysis.hpp"
#include "bench/harness/present.hpp"

namespace histo::bench::copies {
namespace {

struct Direction {
  const char* name;
  bool up;
  bool down;
};

constexpr Direction kUp{"to device", true, false};
constexpr Direction kDown{"to host", false, true};
constexpr Direction kBoth{"both ways", true, true};

// A source and a destination on each side of the bus, and a stream each way.
class Link {
 public:
  Link(size_t bytes, HostBytes (*allocate)(size_t))
      : data_(Shape::filling(bytes + kMiB - 1, kGray8, kMiB), Content::random),
        host_source_(allocate(data_.shape().bytes())),
        host_destination_(allocate(bytes)),
        device_source_(data_.shape().bytes()),
        device_destination_(bytes) {
    data_.write_to(host_source_.get());
    upload(data_, device_source_.get());
  }

  // One copy of the first `bytes`, or one each way. Yields the time by the host's clock and by the device's.
  Trial copy_trial(Direction direction, size_t bytes) const {
    const auto run = [this, direction, bytes] {
      double device = 0;
      const double with_events = host_seconds([&] { device = device_seconds(direction, bytes); });
      // Events add microseconds, so a short copy is made once more without them for the host's clock.
      if (bytes >= 16 * kMiB) return Sample{with_events, device};
      const double alone = host_seconds([&] {
        queue(direction, 0, bytes);
        if (direction.up) wait_for(up_.get());
        if (direction.down) wait_for(down_.get());
      });
      return Sample{alone, device};
    };
    return checked(direction, bytes, run);
  }

  Trial pieces_trial(size_t bytes, size_t piece_bytes) const {
    return checked(kUp, bytes, [this, bytes, piece_bytes] {
      return Sample{host_seconds([&] {
        for (size_t at = 0; at < bytes; at += piece_bytes) queue(kUp, at, std::min(piece_bytes, bytes - at));
        wait_for(up_.get());
      })};
    });
  }

  // What anyone would write first: the mean of a loop of cudaMemcpy calls, with no streams or events.
  Trial loop_trial(Direction direction, size_t bytes) const {
    static constexpr int kCopies = 8;
    return checked(direction, bytes, [this, direction, bytes] {
      const double seconds = host_seconds([&] {
        for (int i = 0; i < kCopies; ++i) {
          cuda::check(
              direction.up
                  ? cudaMemcpy(device_destination_.get(), host_source_.get(), bytes, cudaMemcpyHostToDevice)
                  : cudaMemcpy(host_destination_.get(), device_source_.get(), bytes, cudaMemcpyDeviceToHost),
              "copying");
        }
      });
      return Sample{seconds / kCopies};
    });
  }

 private:
  void queue(Direction direction, size_t at, size_t bytes) const {
    if (direction.up) {
      copy_async(device_destination_.get() + at, host_source_.get() + at, bytes, cudaMemcpyHostToDevice,
                 up_.get());
    }
    if (direction.down) {
      copy_async(host_destination_.get() + at, device_source_.get() + at, bytes, cudaMemcpyDeviceToHost,
                 down_.get());
    }
  }

  void follow(cudaStream_t follower, cudaStream_t leader) const {
    record(mark_, leader);
    cuda::check(cudaStreamWaitEvent(follower, mark_.get()), "ordering streams");
  }

  double device_seconds(Direction direction, size_t bytes) const {
    const bool both = direction.up && direction.down;
    return clock_.seconds(direction.up ? up_.get() : down_.get(), [&] {
      if (both) follow(down_.get(), up_.get());
      queue(direction, 0, bytes);
      if (both) follow(up_.get(), down_.get());
    });
  }

  Trial checked(Direction direction, size_t bytes, std::function<Sample()> run) const {
    const auto spoil = [this, direction, bytes] {
      if (direction.up) fill_now(device_destination_.get(), 0, bytes);
      if (direction.down) std::memset(host_destination_.get(), 0, bytes);
    };
    const auto is_right = [this, direction, bytes] {
      return (!direction.up || device_holds(device_destination_.get(), {host_source_.get(), bytes})) &&
             (!direction.down || std::memcmp(host_destination_.get(), host_source_.get(), bytes) == 0);
    };
    return {.run = std::move(run), .spoil = spoil, .is_right = is_right};
  }

  Dataset data_;
  HostBytes host_source_;
  HostBytes host_destination_;
  DeviceBuffer<uint8_t> device_source_;
  DeviceBuffer<uint8_t> device_destination_;
  cuda::Stream up_ = cuda::make_stream();
  cuda::Stream down_ = cuda::make_stream();
  cuda::Event mark_ = cuda::make_event(cudaEventDisableTiming);
  DeviceClock clock_;
};

struct Memory {
  const char* name;
  HostBytes (*allocate)(size_t);
};

constexpr std::array<Memory, 2> kMemories{{{"pinned", pinned_bytes}, {"pageable", pageable_bytes}}};

// Adds the fit's figures to the section.
CostFit fit_series(Section& section, const std::string& name, size_t ways) {
  std::vector<SizedTime> times;
  for (const Case* each : section.select(name))
    times.push_back({(*each)["bytes"] * ways, (*each)["seconds"]});
  const CostFit fit = fit_cost(times);
  std::string prefix = name;
  std::erase(prefix, ',');
  std::ranges::replace(prefix, ' ', '_');
  section.figures.emplace_back(prefix + "_latency_seconds", fit.latency);
  section.figures.emplace_back(prefix + "_gb_per_second", fit.bandwidth / 1e9);
  section.figures.emplace_back(prefix + "_linear_from_bytes", fit.linear_from() / ways);
  return fit;
}

std::string fit_text(const CostFit& fit) {
  return fmt::format("{} + size / {:.1f} GB/s, which grows linearly from {}", seconds_text(fit.latency),
                     fit.bandwidth / 1e9, bytes_text(fit.linear_from()));
}

}  // namespace

void sizes(const Context& context, Section& section) {
  const size_t most_bytes = context.fit(kGiB);
  // Fewer steps at the top, where each takes seconds and all lie on one line.
  std::vector<size_t> sizes = sweep(8, std::min(most_bytes, 128 * kMiB), 4);
  if (most_bytes > sizes.back()) sizes.push_back(most_bytes);
  std::vector<CostFit> uploads;
  for (const Memory& memory : kMemories) {
    const Link link(most_bytes, memory.allocate);
    for (const Direction& direction : {kUp, kDown, kBoth}) {
      const std::string name = fmt::format("{}, {}", memory.name, direction.name);
      const size_t ways = direction.up && direction.down ? 2 : 1;
      for (const size_t bytes : sizes) {
        section.add(name, {{"bytes", bytes}}, [&](Case& each) {
          const double device_seconds = context.time(each, link.copy_trial(direction, bytes))[1];
          each.set_bandwidth(ways * bytes);
          each.set("device_seconds", device_seconds);
          each.set("device_gb_per_second", ways * bytes / device_seconds / 1e9);
        });
      }
      const CostFit fit = fit_series(section, name, ways);
      if (!direction.down) uploads.push_back(fit);
    }
  }
  section.finding = fmt::format("A copy to the device takes {} if pinned, and {} if pageable.",
                                fit_text(uploads[0]), fit_text(uploads[1]));
  add_lines(section, {.title = "Time, as the host sees it", .x = "bytes", .y = "seconds", .log_y = true});
  add_lines(section,
            {.title = "Time, as the device sees it", .x = "bytes", .y = "device_seconds", .log_y = true});
  add_lines(section, {.title = "Bandwidth, as the host sees it", .x = "bytes", .y = "gb_per_second"});
  add_lines(section,
            {.title = "Bandwidth, as the device sees it", .x = "bytes", .y = "device_gb_per_second"});
}

// On a shared host the bus's rate drifts by more than the difference that is sought.
double ratio_in_turns(const Context& context, const Trial& first, const Trial& second) {
  constexpr unsigned kTurns = 21;
  Trial pair = second;
  pair.run = [&] {
    const double seconds = first.run().front();
    return Sample{seconds / second.run().front()};
  };
  return measure(pair, context.options.repeats != 0 ? context.options.repeats : kTurns).medians.front();
}

void plain_loop(const Context& context, Section& section) {
  const size_t bytes = context.fit(256 * kMiB);
  const Link link(bytes, pinned_bytes);
  std::vector<std::string> shares;
  for (const Direction& direction : {kUp, kDown}) {
    const Trial loop = link.loop_trial(direction, bytes);
    const Trial copy = link.copy_trial(direction, bytes);
    const auto add = [&](std::string_view method, const Trial& trial) -> Case& {
      return section.add(fmt::format("{}, {}", method, direction.name), {{"bytes", bytes}}, [&](Case& each) {
        context.time(each, trial);
        each.set_bandwidth(bytes);
        if (&trial == &copy) each.set("share_of_loop", ratio_in_turns(context, loop, copy));
      });
    };
    add("cudaMemcpy loop", loop);
    const Case& measured = add("pinned", copy);
    shares.push_back(share_text(measured["share_of_loop"]));
  }
  section.finding = fmt::format(
      "The pinned bandwidth measured here is {} of a plain loop's to the device, and {} of it to the host.",
      shares[0], shares[1]);
}

void pieces(const Context& context, Section& section) {
  const size_t bytes = context.fit(16 * kMiB);
  constexpr size_t kSmallest = 4 * kKiB;
  for (const Memory& memory : kMemories) {
    const Link link(bytes, memory.allocate);
    for (const size_t piece_bytes : sweep(kSmallest, bytes, 4)) {
      const Figures parameters{{"piece_bytes", piece_bytes},
                               {"copies", (bytes + piece_bytes - 1) / piece_bytes}};
      section.add(memory.name, parameters, [&](Case& each) {
        context.time(each, link.pieces_trial(bytes, piece_bytes));
        each.set_bandwidth(bytes);
      });
    }
  }
  const Case& many = section.best("pinned", {{"piece_bytes", kSmallest}});
  section.finding =
      fmt::format("From pinned memory, {} copies of {} take {:.1f} times as long as one of {}.",
                  number_text(many["copies"]), bytes_text(kSmallest),
                  many["seconds"] / section.best("pinned", {{"copies", 1}})["seconds"], bytes_text(bytes));
  add_lines(section, {.title = fmt::format("{} to the device, in pieces", bytes_text(bytes)),
                      .x = "piece_bytes",
                      .y = "gb_per_second"});
}

}  // namespace histo::bench::copies
