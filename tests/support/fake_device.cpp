#include "tests/support/fake_device.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "count/zeroed_array.hpp"
#include "device/descriptors.hpp"
#include "tests/support/host_stages.hpp"

namespace histo::test {
namespace {

constexpr uint8_t kGarbage = 0xCD;

void require(bool condition, const char* complaint) {
  if (!condition) throw std::logic_error(complaint);
}

template <typename Descriptor>
std::span<const Descriptor> descriptors(const uint8_t* parcel, const DescriptorList& list) {
  return {reinterpret_cast<const Descriptor*>(parcel + list.offset), list.count};
}

void count_segment(const PixelSegment& segment, const uint8_t* payload, uint8_t* home, uint8_t* pools) {
  require(segment.offset % segment.sample_bytes == 0, "a segment is not aligned");
  const uint32_t bins = 1U << (8 * segment.sample_bytes);
  for (uint64_t i = 0; i < segment.bytes / segment.sample_bytes; ++i) {
    const uint8_t* sample = payload + segment.offset + i * segment.sample_bytes;
    const uint32_t value = segment.sample_bytes == 1 ? sample[0] : sample[0] | sample[1] << 8;
    const uint64_t key = i % segment.channels * bins + (segment.is_signed ? value ^ bins / 2 : value);
    if (segment.pooled) {
      ++reinterpret_cast<uint64_t*>(pools + segment.table)[key];
    } else {
      ++reinterpret_cast<uint32_t*>(home + segment.table)[key];
    }
  }
}

std::string fake_name(int number) { return "fake:" + std::to_string(number); }

class FakeDevice : public Device {
 public:
  FakeDevice(int number, std::shared_ptr<FakeControls> controls)
      : number_(number), controls_(std::move(controls)) {
    if (number == controls_->old_card) throw DeviceError("it is too old");
  }

  std::string name() const override { return fake_name(number_); }
  uint64_t work_bytes() const override { return controls_->work_bytes; }
  uint64_t result_bytes() const override { return controls_->result_bytes_in_stream; }
  // So that a test can choose either way in by its data.
  bool is_pinned(Bytes /*bytes*/) const override { return true; }
  const char* why_not_pinned() const override {
    return controls_->slots > controls_->pinnable_slots ? "out of memory" : nullptr;
  }

  std::unique_ptr<Slot> make_slot(size_t bytes) override {
    controls_->before_each_slot();
    ++controls_->slots;
    return std::make_unique<FakeSlot>(*this, bytes);
  }

  std::unique_ptr<DeviceStream> open_stream() override {
    if (number_ == controls_->full_card) throw DeviceError("it is full");
    return std::make_unique<FakeStream>(*this);
  }

  uint64_t pool_counters() const override { return pools_.span().size(); }

  void take_pools(uint64_t first, std::span<uint64_t> into) override {
    const std::lock_guard lock(mutex_);
    require(first + into.size() <= pool_counters(), "a pool lies outside the pools");
    const std::span<uint64_t> pools = pools_.span().subspan(first, into.size());
    std::ranges::copy(pools, into.begin());
    std::ranges::fill(pools, 0);
    for (FakeStream* stream : in_flight_) stream->taken_meanwhile.push_back(pools);
  }

 private:
  // It is fetched as late as can be: when it is waited for, or when its batch runs.
  class FakeSlot : public Slot {
   public:
    FakeSlot(FakeDevice& device, size_t bytes) : device_(device), memory_(bytes, kGarbage) {}

    std::span<uint8_t> memory() override { return memory_; }

    bool is_free() override {
      const std::lock_guard lock(device_.mutex_);
      return !is_due();
    }

    void wait() override {
      const std::lock_guard lock(device_.mutex_);
      fetch();
    }

    bool is_due() const { return !destination.expired(); }

    void fetch() {
      if (const auto bytes = std::exchange(destination, {}).lock())
        std::copy_n(memory_.data(), bytes->size(), bytes->data());
    }

    std::weak_ptr<std::vector<uint8_t>> destination;

   private:
    FakeDevice& device_;
    std::vector<uint8_t> memory_;
  };

  class FakeStream : public DeviceStream {
   public:
    explicit FakeStream(FakeDevice& device) : device_(device) {}

    ~FakeStream() override {
      const std::lock_guard lock(device_.mutex_);
      std::erase(device_.in_flight_, this);
    }

    void upload(Slot& slot, const ParcelLayout& parcel) override {
      const std::lock_guard lock(device_.mutex_);
      auto& fake = static_cast<FakeSlot&>(slot);
      require(!is_in_flight(), "a stream is reused before its batch has finished");
      require(!fake.is_due(), "a slot is reused before it has been fetched");
      require(parcel.tables - parcel.slot_offset <= slot.memory().size(), "a parcel overflows its slot");
      uploads_.push_back({&fake, std::make_shared<std::vector<uint8_t>>(parcel.tables - parcel.slot_offset)});
      fake.destination = uploads_.back().bytes;
    }

    void launch(const BatchLayout& batch) override {
      const std::lock_guard lock(device_.mutex_);
      require(uploads_.size() == batch.parcels.size(), "a batch has other parcels than were uploaded");
      FakeControls& controls = *device_.controls_;
      batch_ = batch;
      const int number = controls.batches++;
      fails_ = controls.failing_batch >= 0 && number >= controls.failing_batch;
      device_.in_flight_.push_back(this);
      controls.most_in_flight = std::max<int>(controls.most_in_flight, device_.in_flight_.size());
      controls.most_parcels = std::max<int>(controls.most_parcels, batch.parcels.size());
    }

    // It takes a few looks, so that jobs pile up behind a batch.
    bool is_done() override { return ++looks_ % device_.controls_->looks_for_a_batch == 0; }

    Bytes wait() override {
      const std::lock_guard lock(device_.mutex_);
      while (is_in_flight()) {
        FakeStream* newest = device_.in_flight_.back();
        device_.in_flight_.pop_back();
        if (!device_.in_flight_.empty()) ++device_.controls_->finished_out_of_order;
        if (!newest->fails_) newest->run();
      }
      if (fails_) throw DeviceError("the fake device has faulted");
      return results_;
    }

    void read(uint64_t offset, std::span<uint8_t> into) override {
      require(offset == batch_.packed && into.size() == packed_.size(), "a read of other than the bins");
      std::ranges::copy(packed_, into.begin());
    }

    std::vector<std::span<const uint64_t>>
        taken_meanwhile;  // pools that were read while its batch was in flight

   private:
    struct Upload {
      FakeSlot* slot;
      std::shared_ptr<std::vector<uint8_t>> bytes;
    };

    bool is_in_flight() const { return std::ranges::count(device_.in_flight_, this) != 0; }

    // No larger than the batch, and full of what would mislead.
    std::vector<uint8_t> work_memory() {
      uint64_t bytes = batch_.packed;
      for (const ParcelLayout& parcel : batch_.parcels) bytes += parcel.most_packed_bytes;
      require(batch_.result_bytes <= device_.result_bytes() && bytes <= device_.work_bytes(),
              "a batch needs more work memory than there is");
      std::vector<uint8_t> work(bytes, kGarbage);
      std::fill_n(work.begin(), batch_.result_bytes, 0);
      for (size_t i = 0; i < uploads_.size(); ++i) {
        const ParcelLayout& parcel = batch_.parcels[i];
        if (uploads_[i].slot->destination.lock() == uploads_[i].bytes) uploads_[i].slot->fetch();
        std::ranges::copy(parcel.outside, &work[parcel.start]);
        std::ranges::copy(*uploads_[i].bytes, &work[parcel.start + parcel.slot_offset]);
        std::fill_n(work.data() + parcel.start + parcel.tables, parcel.scratch - parcel.tables, 0);
      }
      uploads_.clear();
      return work;
    }

    uint64_t samples_in_taken_pools() const {
      uint64_t samples = 0;
      for (const auto pool : taken_meanwhile) samples = std::accumulate(pool.begin(), pool.end(), samples);
      return samples;
    }

    void run() {
      const uint64_t in_taken_pools = samples_in_taken_pools();
      std::vector<uint8_t> work = work_memory();
      auto* pools = reinterpret_cast<uint8_t*>(device_.pools_.span().data());
      for (const ParcelLayout& parcel : batch_.parcels) {
        uint8_t* start = &work[parcel.start];
        for (const auto& segment : descriptors<PixelSegment>(start, parcel.shallow))
          count_segment(segment, start, &work[parcel.results], pools);
        for (const auto& segment : descriptors<PixelSegment>(start, parcel.deep))
          count_segment(segment, start, start + parcel.tables, pools);
      }
      for (const DecoderLaunch& decoder : batch_.decoders) {
        const auto count = static_cast<uint32_t>(decoder.parcels.size());
        run_stages_on_host(decoder.workload,
                           {decoder.parcels.data(), count, work.data(), pools, batch_.packed});
      }
      require(samples_in_taken_pools() == in_taken_pools,
              "a pool is read while a batch in flight counts into it");
      taken_meanwhile.clear();
      const uint8_t* packed = work.data() + batch_.packed;
      packed_.assign(packed,
                     packed + (batch_.result_bytes != 0 ? *reinterpret_cast<uint32_t*>(work.data()) : 0));
      results_.assign(work.data(), work.data() + batch_.result_bytes);
      device_.controls_->result_bytes += results_.size();
    }

    FakeDevice& device_;
    std::vector<Upload> uploads_;
    BatchLayout batch_;
    std::vector<uint8_t> results_;
    std::vector<uint8_t> packed_;
    bool fails_ = false;
    int looks_ = 0;
  };

  const int number_;
  const std::shared_ptr<FakeControls> controls_;
  std::mutex mutex_;
  std::vector<FakeStream*> in_flight_;
  ZeroedArray<uint64_t> pools_{controls_->pool_bytes / sizeof(uint64_t)};
};

}  // namespace

DeviceFactory fake_devices(std::shared_ptr<FakeControls> controls) {
  return [controls = std::move(controls)](const DeviceRequest& request) {
    std::vector<Card> cards;
    for (const int number : request.numbers.empty() ? std::vector{0, 1, 2} : request.numbers) {
      cards.push_back({fake_name(number), [=] { return std::make_unique<FakeDevice>(number, controls); }});
    }
    return cards;
  };
}

}  // namespace histo::test
