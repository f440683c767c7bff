#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace histo {

enum class Mode : uint8_t { serial, bulk, streams };
enum class DeviceChoice : uint8_t { automatic, cpu, cuda };
enum class DecodeChoice : uint8_t { automatic, cpu, gpu };

constexpr std::string_view name_of(Mode mode) {
  if (mode == Mode::serial) return "serial";
  return mode == Mode::bulk ? "bulk" : "streams";
}

// A file past one of these fails before the memory or the time is spent.
struct Limits {
  // For one image that cannot be streamed, and for all such images in flight together.
  uint64_t image_memory = uint64_t{2} << 30;
  uint64_t pixels = uint64_t{1} << 40;
  uint32_t bands = 4096;
};

// How a run is carried out. None of these changes the counts of an image. Zero means "choose for me".
struct RunOptions {
  static constexpr size_t kMinBatchBytes = size_t{64} << 10;
  static constexpr size_t kMaxBatchBytes = size_t{1} << 30;
  static constexpr unsigned kMaxStreams = 64;
  static constexpr unsigned kMaxThreads = 1024;

  std::optional<Mode> mode;
  DeviceChoice device = DeviceChoice::automatic;
  std::vector<int> gpus{0};  // CUDA device numbers; empty means all
  DecodeChoice decode = DecodeChoice::automatic;
  unsigned streams = 0;
  unsigned threads = 0;
  size_t batch_bytes = 0;  // brought into the bounds above
  Limits limits;
};

}  // namespace histo
