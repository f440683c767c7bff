#include <fmt/format.h>

#include <cstring>
#include <optional>
#include <random>

#include "bench/experiments/experiments.hpp"
#include "bench/gpu/counting.hpp"
#include "bench/gpu/kernels.hpp"
#include "bench/gpu/migrations.hpp"
#include "bench/gpu/seam.hpp"
#include "bench/harness/present.hpp"

namespace histo::bench::memory {
namespace {

enum class Kind : uint8_t { pageable, pinned, registered, mapped, managed, prefetched };

constexpr std::array kKindNames{"pageable", "pinned",  "registered",
                                "mapped",   "managed", "prefetched managed"};

const char* name_of(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

// A kernel with one input and one output, wherever they lie.
struct Workload {
  std::vector<uint8_t> input;
  size_t output_bytes = 0;
  std::function<void(const uint8_t* input, uint8_t* output, cudaStream_t)> launch;
  std::function<bool(const uint8_t* output)> is_right;
};

// Data that the host and a kernel share, in one kind of memory.
class SharedBuffer {
 public:
  SharedBuffer(Kind kind, size_t bytes, int gpu) : kind_(kind), bytes_(bytes), gpu_(gpu), host_(allocate()) {
    if (kind == Kind::mapped) {
      void* mapped = nullptr;
      cuda::check(cudaHostGetDevicePointer(&mapped, host(), 0), "mapping memory");
      device_ = static_cast<uint8_t*>(mapped);
    } else if (kind < Kind::mapped) {
      device_ = copy_.emplace(bytes).get();
    } else {
      device_ = host();
    }
  }

  uint8_t* host() const { return host_.get(); }
  uint8_t* device() const { return device_; }

  void send(cudaStream_t stream) const {
    if (copy_) copy_async(device(), host(), bytes_, cudaMemcpyHostToDevice, stream);
    prepare_for_kernel(stream);
  }

  void prepare_for_kernel(cudaStream_t stream) const {
    if (kind_ == Kind::prefetched) prefetch(gpu_, stream);
  }

  // Waits, and reads from every page, since that is what brings managed memory back.
  void fetch(cudaStream_t stream) const {
    if (copy_) copy_async(host(), device(), bytes_, cudaMemcpyDeviceToHost, stream);
    if (kind_ == Kind::prefetched) prefetch(cudaCpuDeviceId, stream);
    wait_for(stream);
    const volatile uint8_t* bytes = host();
    for (size_t at = 0; at < bytes_; at += 4 * kKiB) static_cast<void>(+bytes[at]);
  }

 private:
  HostBytes allocate() const {
    if (kind_ == Kind::pageable) return pageable_bytes(bytes_);
    if (kind_ == Kind::pinned) return pinned_bytes(bytes_);
    if (kind_ == Kind::mapped) return cuda::make_pinned_array<uint8_t>(bytes_, cudaHostAllocMapped);
    if (kind_ == Kind::registered) {
      const HostBytes pages = pageable_bytes(bytes_);
      cuda::check(cudaHostRegister(pages.get(), bytes_, cudaHostRegisterDefault), "registering memory");
      return {pages.get(), [pages](uint8_t* registered) { cudaHostUnregister(registered); }};
    }
    void* managed = nullptr;
    cuda::check(cudaMallocManaged(&managed, bytes_), "allocating managed memory");
    return cuda::DeviceArray<uint8_t>(static_cast<uint8_t*>(managed));
  }

  void prefetch(int device, cudaStream_t stream) const {
#if CUDART_VERSION >= 13000
    const cudaMemLocation location = device == cudaCpuDeviceId
                                         ? cudaMemLocation{cudaMemLocationTypeHost, 0}
                                         : cudaMemLocation{cudaMemLocationTypeDevice, device};
    cuda::check(cudaMemPrefetchAsync(host(), bytes_, location, 0, stream), "prefetching");
#else
    cuda::check(cudaMemPrefetchAsync(host(), bytes_, device, stream), "prefetching");
#endif
  }

  Kind kind_;
  size_t bytes_;
  int gpu_;
  HostBytes host_;
  std::optional<DeviceBuffer<uint8_t>> copy_;
  uint8_t* device_ = nullptr;
};

void require_support(Kind kind, size_t bytes) {
  const auto require = [&](cudaDeviceAttr attribute) {
    if (cuda::attribute(attribute) == 0)
      throw Skipped(fmt::format("this GPU has no {} memory", name_of(kind)));
  };
  if (kind == Kind::registered) require(cudaDevAttrHostRegisterSupported);
  if (kind == Kind::mapped) require(cudaDevAttrCanMapHostMemory);
  if (kind == Kind::prefetched) require(cudaDevAttrConcurrentManagedAccess);
  if (kind < Kind::managed) return;
  require(cudaDevAttrManagedMemory);
  size_t free = 0;
  size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  // Managed memory that does not fit can hang the GPU.
  if (bytes > free / 8) throw Skipped("it would take over an eighth of the GPU's free memory");
}

// Returns how often the workload ran. Each run has new memory, so managed pages always start on the host.
size_t time_workload(const Context& context, Case& each, const Workload& workload, Kind kind) {
  require_support(kind, workload.input.size() + workload.output_bytes);
  const cuda::Stream owned_stream = cuda::make_stream();
  cudaStream_t stream = owned_stream.get();
  bool right = true;
  size_t runs = 0;
  const auto run = [&] {
    const double start = host_now();
    const SharedBuffer input(kind, workload.input.size(), context.machine.gpu);
    const SharedBuffer output(kind, workload.output_bytes, context.machine.gpu);
    std::memcpy(input.host(), workload.input.data(), workload.input.size());
    std::memset(output.host(), 0xA5, workload.output_bytes);
    const double setup = host_now() - start;
    const double upload = host_seconds([&] {
      input.send(stream);
      output.prepare_for_kernel(stream);
      wait_for(stream);
    });
    const double kernel = host_seconds([&] {
      workload.launch(input.device(), output.device(), stream);
      wait_for(stream);
    });
    const double download = host_seconds([&] { output.fetch(stream); });
    right = right && workload.is_right(output.host());
    ++runs;
    return Sample{upload + kernel + download, upload, kernel, download, setup};
  };
  const Sample medians = context.time(each, {.run = run, .is_right = [&] { return right; }});
  each.set("upload_seconds", medians[1]);
  each.set("kernel_seconds", medians[2]);
  each.set("download_seconds", medians[3]);
  each.set("setup_seconds", medians[4]);
  return runs;
}

Workload histogram_workload(const Context& context) {
  const auto dataset =
      std::make_shared<Dataset>(Shape::filling(context.fit(32 * kMiB), kGray8, 256 * 256), Content::photo);
  const auto histogrammer = std::make_shared<Histogrammer>(dataset->shape(), Tables::one_an_image);
  const auto counts = std::make_shared<DeviceBuffer<uint32_t>>(histogrammer->counters());
  Workload workload{.input = std::vector<uint8_t>(dataset->shape().bytes()), .output_bytes = counts->bytes()};
  dataset->write_to(workload.input.data());
  // Atomics across the bus are not safe everywhere, so the counts are made in device memory and then stored.
  workload.launch = [=](const uint8_t* input, uint8_t* output, cudaStream_t stream) {
    counts->clear_async(stream);
    histogrammer->count(input, counts->get(), stream);
    copy_words(counts->get(), reinterpret_cast<uint32_t*>(output), histogrammer->counters(), stream);
  };
  workload.is_right = [=](const uint8_t* output) {
    return dataset->has_image_counts({reinterpret_cast<const uint32_t*>(output), histogrammer->counters()});
  };
  return workload;
}

std::vector<double> times_vector(const float* matrix, size_t rows, const std::vector<double>& vector) {
  std::vector<double> product(rows);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < vector.size(); ++i) product[row] += matrix[row * vector.size() + i] * vector[i];
  }
  return product;
}

// The entries are small integers, so every sum is exact. The check is Freivalds's: C r equals A (B r).
Workload matrix_workload(const Context& context) {
  const size_t m = context.options.matrix[0];
  const size_t n = context.options.matrix[1];
  const size_t k = context.options.matrix[2];
  std::mt19937 random(1);
  std::vector<float> entries(m * k + k * n);
  for (float& entry : entries) entry = static_cast<float>(random() % 8) - 3;
  std::vector<double> probe(n);
  for (double& entry : probe) entry = 1 + random() % 1000;
  const std::vector<double> expected =
      times_vector(entries.data(), m, times_vector(&entries[m * k], k, probe));

  const auto* bytes = reinterpret_cast<const uint8_t*>(entries.data());
  return {.input = {bytes, bytes + entries.size() * sizeof(float)},
          .output_bytes = m * n * sizeof(float),
          .launch =
              [=](const uint8_t* input, uint8_t* output, cudaStream_t stream) {
                const auto* a = reinterpret_cast<const float*>(input);
                multiply_matrices(a, a + m * k, reinterpret_cast<float*>(output), m, n, k, stream);
              },
          .is_right =
              [=](const uint8_t* output) {
                return times_vector(reinterpret_cast<const float*>(output), m, probe) == expected;
              }};
}

void compare_kinds(const Context& context, Section& section, const Workload& workload,
                   const Figures& parameters) {
  for (const Kind kind :
       {Kind::pageable, Kind::pinned, Kind::registered, Kind::mapped, Kind::managed, Kind::prefetched}) {
    section.add(name_of(kind), parameters, [&](Case& each) { time_workload(context, each, workload, kind); });
  }
  const Case& best = section.best("");
  if (!best.ok()) return;
  const Case& worst =
      *std::ranges::max(section.select(""), {}, [](const Case* each) { return each->timing.median; });
  section.finding =
      fmt::format("From upload to download, {} memory is quickest with {}, and {} memory slowest with {}.",
                  best.name, seconds_text(best["seconds"]), worst.name, seconds_text(worst["seconds"]));
  chart::TimelineChart phases{.title = section.title};
  for (const Case* each : section.select("")) {
    double start = 0;
    for (const std::string phase : {"upload", "kernel", "download"}) {
      phases.spans.push_back({each->name, phase, start, (*each)[phase + "_seconds"]});
      start += phases.spans.back().seconds;
    }
  }
  section.charts.push_back(draw(phases).markup);
}

}  // namespace

void histogram(const Context& context, Section& section) {
  const Workload workload = histogram_workload(context);
  compare_kinds(context, section, workload, {{"bytes", workload.input.size()}});
}

void matrix(const Context& context, Section& section) {
  const auto& sides = context.options.matrix;
  compare_kinds(context, section, matrix_workload(context),
                {{"m", sides[0]}, {"n", sides[1]}, {"k", sides[2]}});
}

void migrations(const Context& context, Section& section) {
  start_counting_migrations(context.machine.gpu);
  use_gpu(context.machine.gpu);
  const auto add_cases = [&](std::string_view name, const Workload& workload) {
    for (const Kind kind : {Kind::managed, Kind::prefetched}) {
      section.add(fmt::format("{}, {}", name, name_of(kind)), {}, [&](Case& each) {
        const double runs = time_workload(context, each, workload, kind);
        const Migrations counted = take_migrations();
        if (counted.to_device == 0) throw Skipped("CUPTI reported no migrations");
        each.metrics.clear();
        each.set("migrations_to_device", counted.to_device / runs);
        each.set("to_device_bytes", counted.bytes_to_device / runs);
        each.set("migrations_to_host", counted.to_host / runs);
        each.set("to_host_bytes", counted.bytes_to_host / runs);
      });
    }
  };
  add_cases("histogram", histogram_workload(context));
  add_cases("matrix", matrix_workload(context));
  if (section.has(Status::skipped)) return;
  const Case& faulted = section.best("matrix, managed");
  section.finding = fmt::format(
      "The matrix product's {} reach the GPU in {} migrations on demand, and in {} when prefetched.",
      bytes_text(faulted["to_device_bytes"]), number_text(faulted["migrations_to_device"]),
      number_text(section.best("matrix, prefetched managed")["migrations_to_device"]));
  add_bars(section, "Migrations to the device in one run", "migrations_to_device", section.select(""));
}

}  // namespace histo::bench::memory
