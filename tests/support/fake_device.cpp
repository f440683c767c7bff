#include "tests/support/fake_device.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "core/error.hpp"
#include "device/descriptors.hpp"
#include "tests/support/host_team.hpp"

namespace histo::test {
namespace {

constexpr uint8_t kGarbage = 0xCD;

void require(bool condition, const char* complaint) {
  if (!condition) throw std::logic_error(complaint);
}

template <typename Descriptor>
std::span<const Descriptor> descriptors(const std::vector<uint8_t>& work, const DescriptorList& list) {
  return {reinterpret_cast<const Descriptor*>(work.data() + list.offset), list.count};
}

void count_segment(const PixelSegment& segment, const jpeg::Memory& memory) {
  require(segment.offset % segment.sample_bytes == 0, "a segment is not aligned");
  const uint32_t bins = 1U << (8 * segment.sample_bytes);
  for (uint64_t i = 0; i < segment.bytes / segment.sample_bytes; ++i) {
    const uint8_t* sample = memory.payload + segment.offset + i * segment.sample_bytes;
    const uint32_t value = segment.sample_bytes == 1 ? sample[0] : sample[0] | sample[1] << 8;
    const uint64_t key = i % segment.channels * bins + (segment.is_signed ? value ^ bins / 2 : value);
    if (segment.pooled) {
      ++reinterpret_cast<uint64_t*>(memory.pools + segment.table)[key];
    } else {
      ++reinterpret_cast<uint32_t*>(memory.results + segment.table)[key];
    }
  }
}

void answer(const SparseRequest& request, uint8_t* results) {
  const auto* table = reinterpret_cast<const uint32_t*>(results + request.table);
  auto* bins = reinterpret_cast<SparseBin*>(results + request.answer);
  for (uint32_t key = 0; key < 65536; ++key) {
    if (table[key] != 0) bins[++bins->count] = {key, table[key]};
  }
}

class FakeDevice : public Device {
 public:
  FakeDevice(int number, std::shared_ptr<FakeControls> controls)
      : number_(number), controls_(std::move(controls)) {}

  std::string name() const override { return "fake:" + std::to_string(number_); }
  uint64_t work_bytes() const override { return controls_->work_bytes; }
  // So that a test can choose either way in by its data.
  bool is_pinned(Bytes /*bytes*/) const override { return true; }

  std::unique_ptr<Slot> make_slot(size_t bytes) override {
    ++controls_->slots;
    return std::make_unique<FakeSlot>(*this, bytes);
  }

  std::optional<uint64_t> add_pool(size_t counters) override {
    const std::lock_guard lock(mutex_);
    if ((pools_.size() + counters) * sizeof(uint64_t) > controls_->pool_bytes) return std::nullopt;
    pools_.resize(pools_.size() + counters);
    return (pools_.size() - counters) * sizeof(uint64_t);
  }

  std::vector<uint64_t> take_pool(uint64_t offset, size_t counters) override {
    const std::lock_guard lock(mutex_);
    require(in_flight_.empty(), "a pool is read while a batch is in flight");
    const auto pool = std::span(pools_).subspan(offset / sizeof(uint64_t), counters);
    std::vector<uint64_t> table(pool.begin(), pool.end());
    std::ranges::fill(pool, 0);
    return table;
  }

 private:
  class FakeSlot : public Slot {
   public:
    FakeSlot(FakeDevice& device, size_t bytes) : device_(device), memory_(bytes, kGarbage) {}
    ~FakeSlot() override {
      const std::lock_guard lock(device_.mutex_);
      std::erase(device_.in_flight_, this);
    }

    std::span<uint8_t> memory() override { return memory_; }

    void submit(const BatchLayout& layout) override {
      const std::lock_guard lock(device_.mutex_);
      require(!is_in_flight(), "a slot is reused before its batch has finished");
      FakeControls& controls = *device_.controls_;
      layout_ = layout;
      const int number = controls.batches++;
      fails_ = controls.failing_batch >= 0 && number >= controls.failing_batch;
      device_.in_flight_.push_back(this);
      controls.most_in_flight = std::max<int>(controls.most_in_flight, device_.in_flight_.size());
    }

    // It takes a few looks, so that jobs pile up behind a batch.
    bool is_done() override { return ++looks_ % 4 == 0; }

    void wait() override {
      const std::lock_guard lock(device_.mutex_);
      while (is_in_flight()) {
        FakeSlot* newest = device_.in_flight_.back();
        device_.in_flight_.pop_back();
        if (!device_.in_flight_.empty()) ++device_.controls_->finished_out_of_order;
        if (!newest->fails_) newest->run();
      }
      if (fails_) throw DeviceError("the fake device has faulted");
    }

   private:
    bool is_in_flight() const { return std::ranges::count(device_.in_flight_, this) != 0; }

    void run() {
      const uint64_t work_bytes = layout_.scratch + layout_.jpeg_plan.scratch_bytes;
      require(work_bytes <= device_.work_bytes(), "a batch needs more work memory than there is");
      require(layout_.results_end - layout_.slot_offset <= memory_.size(), "a batch overflows its slot");
      std::vector<uint8_t> work(work_bytes, kGarbage);
      uint8_t* results = work.data() + layout_.results;
      std::ranges::copy(layout_.outside, work.begin());
      std::copy_n(memory_.data(), layout_.results - layout_.slot_offset, work.data() + layout_.slot_offset);
      std::fill(results, work.data() + layout_.scratch, 0);

      const jpeg::Memory memory{work.data(), results, reinterpret_cast<uint8_t*>(device_.pools_.data()),
                                work.data() + layout_.scratch};
      for (const SegmentList& list : {layout_.shallow, layout_.deep}) {
        for (const PixelSegment& segment : descriptors<PixelSegment>(work, list))
          count_segment(segment, memory);
      }
      for (const auto& request : descriptors<SparseRequest>(work, layout_.sparse_requests))
        answer(request, results);
      if (layout_.jpegs.count != 0) {
        count_jpegs_on_host(descriptors<jpeg::Job>(work, layout_.jpegs).data(), layout_.jpeg_plan, memory);
      }

      const uint64_t result_bytes = layout_.results_end - layout_.results;
      std::copy_n(results, result_bytes, memory_.data() + (layout_.results - layout_.slot_offset));
      device_.controls_->result_bytes += result_bytes;
    }

    FakeDevice& device_;
    std::vector<uint8_t> memory_;
    BatchLayout layout_;
    bool fails_ = false;
    int looks_ = 0;
  };

  const int number_;
  const std::shared_ptr<FakeControls> controls_;
  std::mutex mutex_;
  std::vector<FakeSlot*> in_flight_;
  std::vector<uint64_t> pools_;
};

}  // namespace

DeviceFactory fake_devices(std::shared_ptr<FakeControls> controls) {
  return [controls = std::move(controls)](const DeviceRequest& request) {
    std::vector<std::unique_ptr<Device>> devices;
    for (const int number : request.numbers.empty() ? std::vector{0, 1, 2} : request.numbers) {
      devices.push_back(std::make_unique<FakeDevice>(number, controls));
    }
    return devices;
  };
}

}  // namespace histo::test
