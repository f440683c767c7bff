#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/pixel_sink.hpp"
#include "count/pooling.hpp"

namespace histo {

// What comes back for one image. From a device it is complete once the batches that hold the image are.
struct Receipt {
  std::mutex mutex;    // pieces of one image may finish on several threads
  ImageCounts counts;  // whatever did not go into a pool; 8 and 16-bit values are not yet left out
  std::vector<ClassCounts> classes;        // with --by class
  std::vector<PackedChannel> packed_bins;  // of a row that a device has also pooled
  uint64_t pixels_in_classes = 0;          // from a device
  bool rejected = false;                   // a file that the device did not count
};

// Counts one image after another, for one thread. An image adds nothing until end().
class Counter : public PixelSink {
 public:
  // Once the flag is true, the next pixels throw Cancelled, so that a huge image does not hold up the end.
  void watch(const std::atomic<bool>* cancel) { cancel_ = cancel; }

  // Forgets an image that was begun and not ended. A counter may pass `pool` over.
  void begin(const ImageInfo& image, uint64_t pixels, const Pool& pool);
  // Throws FileError unless exactly the pixels that were announced have come. Gives nothing if all went into
  // a pool.
  std::shared_ptr<Receipt> end();

  void commit(size_t bytes) final;
  void write(std::span<const uint8_t> pixels, size_t pixel_bytes) final;

 protected:
  virtual void start(const ImageInfo& image, uint64_t pixels, const Pool& pool) = 0;
  virtual void take_reserved(size_t bytes) = 0;
  virtual void take(std::span<const uint8_t> pixels) = 0;
  virtual std::shared_ptr<Receipt> finish() = 0;

  // Notes that these have come.
  void expect(size_t bytes, uint64_t times = 1);

 private:
  const std::atomic<bool>* cancel_ = nullptr;
  size_t pixel_bytes_ = 1;
  uint64_t pixels_due_ = 0;
};

}  // namespace histo
