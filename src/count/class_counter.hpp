#pragma once

#include <functional>
#include <map>

#include "count/cpu_counter.hpp"
#include "count/transform/transform.hpp"

namespace histo {

// The label of a pixel whose mask has no valid value.
constexpr uint32_t kNoClass = UINT32_MAX;

// Counts an image's pixels by the labels of its mask. Each class's pixels are gathered and then counted
// together, so any format and any number of classes need only one counter.
class ClassCounter : public Transform {
 public:
  // Gives the labels of a run in one row.
  using LabelReader = std::function<void(const Region& run, std::span<uint32_t> labels)>;

  ClassCounter(const ImageInfo& image, const CountOptions& options, LabelReader read_labels,
               CpuCounter& counter);

  bool wants_places() const override { return true; }
  void place(const Region& region) override { cursor_ = RegionCursor(region); }
  void write(Bytes pixels, size_t /*pixel_bytes*/) override { write_masked(pixels, {}); }
  void write_masked(Bytes pixels, Bytes valid) override;
  void limit_memory(uint64_t bytes) override { memory_limit_ = bytes; }

  // The counts of all but class 0 and, with --by class, those of each. Throws FileError unless `pixels` came.
  std::pair<ImageCounts, std::vector<ClassCounts>> finish(uint64_t pixels);

 private:
  struct Class {
    std::vector<uint8_t> waiting;
    std::vector<uint8_t> waiting_masked;
    std::vector<uint8_t> valid;  // of the latter
    ImageCounts counts;
  };

  void add(uint32_t label, Bytes pixels, Bytes valid);
  void count_waiting();

  const ImageInfo& image_;
  const CountOptions& options_;
  const LabelReader read_labels_;
  CpuCounter& counter_;
  RegionCursor cursor_;
  std::vector<uint32_t> labels_;
  std::vector<std::unique_ptr<Class>> classes_;  // by label
  std::vector<Class*> with_waiting_;
  uint64_t waiting_bytes_ = 0;
  uint64_t memory_limit_ = UINT64_MAX;
  uint64_t pixels_ = 0;
  uint64_t outside_ = 0;  // pixels with the label 0, or none
};

}  // namespace histo
