#include <fmt/format.h>

#include "cli/command_line.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "device/gpu_info.hpp"
#include "io/cores.hpp"
#include "io/text.hpp"
#include "render/result_json.hpp"

namespace histo::cli {
namespace {

std::string devices_text(unsigned threads, const GpuInventory& inventory) {
  std::string text = fmt::format("{:<8}{}\n", "cpu", count_of(threads, "thread"));
  for (const GpuInfo& gpu : inventory.gpus) {
    text += fmt::format("cuda:{:<3}{}, {:.1f} GiB, {} multiprocessors, compute capability {}.{}\n",
                        gpu.number, gpu.name, gpu.memory_bytes / 0x1p30, gpu.multiprocessors,
                        gpu.compute_major, gpu.compute_minor);
  }
  if (inventory.gpus.empty()) text += fmt::format("no GPU: {}\n", inventory.why_none);
  if (!inventory.runtime_version.empty()) {
    text += fmt::format("CUDA runtime {}, driver {}\n", inventory.runtime_version,
                        inventory.driver_version.empty() ? "not found" : inventory.driver_version);
  }
  return text;
}

std::string devices_json(unsigned threads, const GpuInventory& inventory) {
  std::string text;
  JsonWriter json(text);
  const auto text_or_null = [&](std::string_view key, const std::string& value) {
    value.empty() ? json.key(key).null() : json.key(key).string(value);
  };
  json.object([&] {
    json.key("schema").integer(kJsonSchema);
    json.key("threads").integer(threads);
    json.key("gpus").objects(inventory.gpus, [&](const GpuInfo& gpu) {
      json.key("device").string(fmt::format("cuda:{}", gpu.number));
      json.key("name").string(gpu.name);
      json.key("memory_bytes").integer(gpu.memory_bytes);
      json.key("multiprocessors").integer(gpu.multiprocessors);
      json.key("compute_capability").string(fmt::format("{}.{}", gpu.compute_major, gpu.compute_minor));
    });
    text_or_null("why_no_gpu", inventory.why_none);
    text_or_null("cuda_runtime", inventory.runtime_version);
    text_or_null("cuda_driver", inventory.driver_version);
  });
  json.end_line();
  return text;
}

}  // namespace

int devices_command(Arguments arguments) {
  bool as_json = false;
  CommandLine line("histo devices [--json]", "List the CPU and the GPUs that histo can use.", "");
  line.flag("--json", "Print JSON", as_json);
  if (!line.parse(arguments).empty()) throw UsageError("devices takes no paths");
  print((as_json ? devices_json : devices_text)(usable_cores(), find_gpus()));
  return kExitFine;
}

}  // namespace histo::cli
