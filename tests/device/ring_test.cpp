#include <gtest/gtest.h>

#include "codec/formats.hpp"
#include "codec/gpu_decoder.hpp"
#include "core/error.hpp"
#include "device/staging_counter.hpp"
#include "tests/support/decoders.hpp"
#include "tests/support/fake_device.hpp"
#include "tests/support/jpeg_maker.hpp"

namespace histo::test {
namespace {

constexpr size_t kPixels = 40000;  // one image a slot

class RingTest : public testing::Test {
 protected:
  std::shared_ptr<Receipt> add_flat_image(uint8_t value, const Pool& pool = {}) {
    counter_.begin({}, kPixels, pool);
    counter_.write(std::vector<uint8_t>(kPixels, value), 1);
    return counter_.end();
  }

  std::shared_ptr<FakeControls> controls_ = std::make_shared<FakeControls>();
  Ring ring_{fake_devices(controls_)({{0}})[0].open(),
             {.slot_bytes = RunOptions::kMinBatchBytes, .slots = 3, .streams = 3},
             nullptr};
  StagingCounter counter_{ring_};
};

TEST_F(RingTest, ReusesFewSlotsWhileBatchesFinishOutOfOrder) {
  controls_->looks_for_a_batch = 1000;
  std::vector<std::shared_ptr<Receipt>> receipts(20);
  for (size_t value = 0; value < receipts.size(); ++value) receipts[value] = add_flat_image(value);
  std::ranges::for_each(counter_.flush(), Ring::await);
  for (uint32_t value = 0; value < receipts.size(); ++value) {
    EXPECT_EQ(receipts[value]->counts.at(0).histogram, (Histogram{{value, kPixels}}));
  }
  EXPECT_EQ(controls_->slots, 3);
  EXPECT_EQ(controls_->most_in_flight, 3);
  EXPECT_GT(controls_->finished_out_of_order, 0);
}

TEST_F(RingTest, NeverWaitsForASlotThatIsBeingFilled) {
  std::vector<Ring::Lease> leases;
  while (leases.size() < 5) leases.push_back(ring_.acquire());
  leases.clear();
  ring_.acquire();
  EXPECT_EQ(controls_->slots, 5);
}

TEST_F(RingTest, AFaultReachesEveryWaiter) {
  controls_->failing_batch = 1;
  add_flat_image(1);
  add_flat_image(2);
  const auto tickets = counter_.flush();
  Ring::await(tickets.at(0));
  EXPECT_THROW(Ring::await(tickets.at(1)), DeviceError);
  EXPECT_THROW(Ring::await(tickets.at(1)), DeviceError);
}

TEST_F(RingTest, AnImageWithTheWrongNumberOfPixelsStaysOutOfThePool) {
  counter_.begin({}, 10, PoolKey{});
  counter_.write(std::vector<uint8_t>(9, 1), 1);
  EXPECT_THROW(counter_.end(), FileError);
  counter_.begin({}, 10, PoolKey{});
  EXPECT_THROW(counter_.write(std::vector<uint8_t>(11, 2), 1), FileError);
  EXPECT_EQ(add_flat_image(3, PoolKey{}), nullptr);

  std::ranges::for_each(counter_.flush(), Ring::await);
  Totals totals;
  ring_.drain({}, Pooling({}, {}).reader(totals));
  EXPECT_EQ(totals.take_groups().at(0).channels.at(0).histogram, (Histogram{{3, kPixels}}));
}

TEST_F(RingTest, AFoldersPoolIsNotReadWhileABatchCountsIntoIt) {
  constexpr uint64_t kJobs = 8;
  const PixelFormat format = PixelFormat::bands(20, SampleType::u16);  // alone it leaves room short
  controls_->looks_for_a_batch = INT_MAX;
  std::vector<Histogram> found;
  const PoolReader read = [&](const PoolKey& /*key*/, const ImageCounts& counts) {
    found.push_back(counts.at(0).histogram);
  };
  for (uint64_t job = 0; job < kJobs; ++job) {
    std::vector<Ring::Ticket> tickets;
    {
      StagingCounter staging(ring_);
      staging.begin({format}, 1, PoolKey{{format}, std::nullopt, Subset{"a"}});
      staging.write(std::vector<uint8_t>(format.pixel_bytes()), format.pixel_bytes());
      ASSERT_EQ(staging.end(), nullptr);
      tickets = staging.flush();
    }
    ring_.pools().make_room({}, read);
    std::ranges::for_each(tickets, Ring::await);
  }
  EXPECT_TRUE(found.empty());
  ring_.pools().make_room({}, read);
  EXPECT_EQ(found, std::vector<Histogram>(1, Histogram{{0, kJobs}}));
}

TEST_F(RingTest, GathersFilesWhileTheDeviceIsBusy) {
  controls_->looks_for_a_batch = 1000;
  const File file = make_jpeg({});
  const MemorySource source(file);
  const auto plan = sniff(file, "").format->gpu->plan(source, {}, {});
  std::vector<std::shared_ptr<Receipt>> receipts;
  std::vector<Ring::Ticket> tickets;
  while (tickets.size() < 10) {
    receipts.push_back(counter_.add_part(*plan, 0, {}));
    tickets.push_back(counter_.flush().at(0));
  }
  EXPECT_EQ(controls_->batches, 1);  // the first, for the idle device
  std::ranges::for_each(tickets, Ring::await);

  EXPECT_EQ(controls_->batches, 2);
  EXPECT_EQ(controls_->most_parcels, 9);
  EXPECT_LE(controls_->slots, 3);
  for (const auto& receipt : receipts) EXPECT_TRUE(receipt->counts == counts_by_cpu(file));
}

TEST(RingSettings, PinAtMostHalfAGibibyteByDefault) {
  for (const unsigned threads : {1, 16, 96, 1024}) {
    for (const size_t rings : {1, 4}) {
      const RingSettings settings = RingSettings::of({}, threads, rings);
      EXPECT_GT(settings.slots, threads);
      EXPECT_LE(settings.slots * settings.slot_bytes * rings + kPinnedResultBytes, size_t{512} << 20);
    }
  }
}

}  // namespace
}  // namespace histo::test
