#include "bench/gpu/migrations.hpp"

#include "bench/harness/report.hpp"

#ifdef HISTO_CUPTI_ROOT

#include <cupti.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "cuda/runtime.hpp"

// The function of that name in the loaded library, with the header's type.
#define CUPTI_FUNCTION(name) reinterpret_cast<decltype(&(name))>(find_function(#name))

namespace histo::bench {
namespace {

// Later versions of the record only add members at its end.
using MigrationRecord = CUpti_ActivityUnifiedMemoryCounter2;

// CUPTI's callbacks take no argument that could point to these.
std::mutex counted_mutex;
Migrations counted;

void* load_cupti() {
  const std::string name = fmt::format("libcupti.so.{}", CUDART_VERSION / 1000);
  for (const char* folder : {"", HISTO_CUPTI_ROOT "/lib64/", HISTO_CUPTI_ROOT "/lib/",
                             "/usr/local/cuda/lib64/", "/usr/local/cuda/extras/CUPTI/lib64/"}) {
    if (void* library = dlopen((folder + name).c_str(), RTLD_NOW)) return library;
  }
  throw Skipped(name + " was not found; add its folder to LD_LIBRARY_PATH");
}

void* find_function(const char* name) {
  static void* const library = load_cupti();
  void* function = dlsym(library, name);
  if (function == nullptr) throw Skipped(fmt::format("CUPTI lacks {}", name));
  return function;
}

void check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  const char* reason = "no reason given";
  CUPTI_FUNCTION(cuptiGetResultString)(result, &reason);
  throw Skipped(fmt::format("CUPTI does not count migrations here: {}", reason));
}

void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) {
  *bytes = size_t{8} << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*bytes));
  *most_records = 0;  // as many as fit
}

void CUPTIAPI read_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t filled) {
  const auto next_record = CUPTI_FUNCTION(cuptiActivityGetNextRecord);
  const std::lock_guard lock(counted_mutex);
  for (CUpti_Activity* record = nullptr; next_record(buffer, filled, &record) == CUPTI_SUCCESS;) {
    if (record->kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) continue;
    const auto* migration = reinterpret_cast<const MigrationRecord*>(record);
    if (migration->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD) {
      ++counted.to_device;
      counted.bytes_to_device += migration->value;
    } else if (migration->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH) {
      ++counted.to_host;
      counted.bytes_to_host += migration->value;
    }
  }
  std::free(buffer);
}

}  // namespace

void start_counting_migrations(int gpu) {
  int gpus = 0;
  cuda::check(cudaGetDeviceCount(&gpus), "starting the driver");
  const auto counter = [&](CUpti_ActivityUnifiedMemoryCounterKind kind) {
    return CUpti_ActivityUnifiedMemoryCounterConfig{
        .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE,
        .kind = kind,
        .deviceId = static_cast<uint32_t>(gpu),
        .enable = 1};
  };
  std::array counters{counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH)};
  check(CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer));
  check(CUPTI_FUNCTION(cuptiActivityConfigureUnifiedMemoryCounter)(counters.data(), counters.size()));
  check(CUPTI_FUNCTION(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER));
}

Migrations take_migrations() {
  check(CUPTI_FUNCTION(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  const std::lock_guard lock(counted_mutex);
  return std::exchange(counted, {});
}

}  // namespace histo::bench

#else

namespace histo::bench {

void start_counting_migrations(int) { throw Skipped("histo was built without CUPTI's headers"); }
Migrations take_migrations() { return {}; }

}  // namespace histo::bench

#endif
