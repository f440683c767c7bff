#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/timeline.hpp"
#include "device/layout.hpp"

namespace histo {

// Staging memory. Faults here, in a DeviceStream and in a Device throw DeviceError.
class Slot {
 public:
  // Waits for the device to let go of the memory.
  virtual ~Slot() = default;

  virtual std::span<uint8_t> memory() = 0;
  // Whether wait() would return at once.
  virtual bool is_free() = 0;
  // Returns when the device has fetched what was uploaded from it.
  virtual void wait() = 0;
};

// A CUDA stream and its work memory, which hold one batch at a time. For one thread at a time.
class DeviceStream {
 public:
  // Waits for the device.
  virtual ~DeviceStream() = default;

  // These two return at once. `parcel.outside` must be left alone until wait() has returned.
  virtual void upload(Slot& slot, const ParcelLayout& parcel) = 0;
  virtual void launch(const BatchLayout& batch) = 0;
  // Whether wait() would return at once.
  virtual bool is_done() = 0;
  // Gives the batch's results, which last until the next upload.
  virtual Bytes wait() = 0;
  // After wait(), whose results it ends: more of the work memory.
  virtual void read(uint64_t offset, std::span<uint8_t> into) = 0;
};

// An accelerator whose streams count batches, in any order. Thread-safe; it must outlive its slots and
// streams.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  // A stream's work memory, and how much of that is for results. Both are aligned for a parcel.
  virtual uint64_t work_bytes() const = 0;
  virtual uint64_t result_bytes() const = 0;
  // Whether the device can fetch these bytes as fast as a slot's.
  virtual bool is_pinned(Bytes bytes) const = 0;
  // Null unless the system has refused to pin a slot or a stream's results. Those work all the same, but
  // slowly.
  virtual const char* why_not_pinned() const = 0;

  virtual std::unique_ptr<Slot> make_slot(size_t bytes) = 0;
  // No more than the request's streams.
  virtual std::unique_ptr<DeviceStream> open_stream() = 0;

  // The pools are 64-bit counters that start as zeros, and outlast a batch.
  virtual uint64_t pool_counters() const = 0;
  // Reads some and zeroes them. No batch in flight counts into those.
  virtual void take_pools(uint64_t first, std::span<uint64_t> into) = 0;
};

// The results of all streams are mirrored in this much pinned memory, at most.
constexpr uint64_t kPinnedResultBytes = uint64_t{64} << 20;

struct DeviceRequest {
  std::vector<int> numbers;  // empty means all
  unsigned streams = 1;
  bool spin = false;  // wait for a batch by spinning, which is prompter and costs a core
  Timeline* timeline = nullptr;
};

// The machine has no NVIDIA driver or card, or the build has no CUDA.
class NoGpu : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

// A GPU that is present.
struct Card {
  std::string name;
  // Throws DeviceError if the card is full, or too old for this build.
  std::function<std::unique_ptr<Device>()> open;
};

// Throws DeviceError unless it can give at least one card, and each that was named.
using DeviceFactory = std::function<std::vector<Card>(const DeviceRequest&)>;

// The DeviceFactory for real GPUs. Defined in cuda/.
std::vector<Card> open_gpus(const DeviceRequest& request);

}  // namespace histo
