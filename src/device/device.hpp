#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codec/jpeg/gpu/job.hpp"
#include "core/bytes.hpp"
#include "core/timeline.hpp"

namespace histo {

struct DescriptorList {
  uint64_t offset = 0;
  uint32_t count = 0;
};

struct SegmentList : DescriptorList {
  uint64_t bytes = 0;
  uint32_t most_channels = 0;
};

// A sealed batch. Offsets are into the device's work memory, which holds in this order: the payload, the
// descriptors, the results, the tables behind the sparse requests, and the JPEG scratch memory. The slot
// mirrors the first three, or only the second and third if the payload is `outside`.
struct BatchLayout {
  Bytes outside;
  uint64_t slot_offset = 0;  // where the slot's first byte belongs
  SegmentList shallow;
  SegmentList deep;
  DescriptorList sparse_requests;
  DescriptorList jpegs;
  jpeg::Plan jpeg_plan;
  uint64_t results = 0;
  uint64_t results_end = 0;
  uint64_t scratch = 0;  // all from `results` to here starts as zero
};

// Staging memory, and the one batch in it that a device may be working on. Faults throw DeviceError.
class Slot {
 public:
  // Waits for the device to let go of the memory.
  virtual ~Slot() = default;

  virtual std::span<uint8_t> memory() = 0;
  // Returns at once. The memory and `layout.outside` must be left alone until wait() has returned.
  virtual void submit(const BatchLayout& layout) = 0;
  // Whether wait() would return at once.
  virtual bool is_done() = 0;
  // Returns when the results are in the memory.
  virtual void wait() = 0;
};

// An accelerator that counts batches, in any order. Thread-safe; it must outlive its slots.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;
  // The work memory that one batch may use.
  virtual uint64_t work_bytes() const = 0;
  // Whether the device can fetch these bytes as fast as a slot's.
  virtual bool is_pinned(Bytes bytes) const = 0;
  virtual std::unique_ptr<Slot> make_slot(size_t bytes) = 0;

  // Zeroed 64-bit counters that outlast a batch. Gives their offset in the pools, if there is room.
  virtual std::optional<uint64_t> add_pool(size_t counters) = 0;
  // Reads a pool and zeroes it. No batch is in flight.
  virtual std::vector<uint64_t> take_pool(uint64_t offset, size_t counters) = 0;
};

struct DeviceRequest {
  std::vector<int> numbers;  // empty means all
  unsigned streams = 1;
  bool spin = false;  // wait for a batch by spinning, which is prompter and costs a core
  Timeline* timeline = nullptr;
};

// Throws DeviceError unless it can give at least one device, and each that was named.
using DeviceFactory = std::function<std::vector<std::unique_ptr<Device>>(const DeviceRequest&)>;

// The DeviceFactory for real GPUs. Defined in cuda/.
std::vector<std::unique_ptr<Device>> open_gpus(const DeviceRequest& request);

}  // namespace histo
