// Counts 16-bit samples on the CPU.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "count/image_tables.hpp"
#include "count/zeroed_array.hpp"

namespace histo {
namespace {

constexpr size_t kBins = 65536;

// Band by band, so that one band's counters are in cache at a time.
template <typename Visit>
void for_each_bin(Bytes pixels, PixelFormat format, size_t channel, Visit visit) {
  const uint32_t sign = format.type == SampleType::i16 ? 0x8000 : 0;
  const size_t step = format.pixel_bytes();
  const size_t end = pixels.size();
#pragma GCC unroll 4
  for (size_t at = channel * sizeof(uint16_t); at < end; at += step) {
    uint16_t sample = 0;
    std::memcpy(&sample, &pixels[at], sizeof sample);
    visit(sample ^ sign);
  }
}

class SmallWordTable : public ExactTable {
 public:
  void reset(const ImageInfo& image) override {
    format_ = image.format;
    pixels_.clear();
  }

  void add(Bytes pixels) override { pixels_.insert(pixels_.end(), pixels.begin(), pixels.end()); }

  ImageCounts take() override {
    ImageCounts counts(format_.channels);
    for (size_t channel = 0; channel < counts.size(); ++channel) counts[channel].histogram = count(channel);
    return counts;
  }

  void take_into(std::span<uint64_t> pool) override {
    for (size_t channel = 0; channel < format_.channels; ++channel) {
      for_each_bin(pixels_, format_, channel, [bins = &pool[channel * kBins]](uint32_t bin) { ++bins[bin]; });
    }
  }

 private:
  Histogram count(size_t channel) {
    std::array<uint64_t, kBins / 64> used{};
    uint32_t* counters = counters_.span().data();
    for_each_bin(pixels_, format_, channel, [&](uint32_t bin) {
      ++counters[bin];
      used[bin / 64] |= uint64_t{1} << (bin % 64);
    });
    size_t bins = 0;
    for (const uint64_t bits : used) bins += bits != 0 ? std::popcount(bits) : 0;
    Histogram histogram;
    histogram.reserve(bins);
    for (uint32_t word = 0; word < used.size(); ++word) {
      for (uint64_t bits = used[word]; bits != 0; bits &= bits - 1) {
        const uint32_t bin = word * 64 + std::countr_zero(bits);
        histogram.push_back({bin, std::exchange(counters[bin], 0)});
      }
    }
    return histogram;
  }

  PixelFormat format_;
  std::vector<uint8_t> pixels_;
  ZeroedArray<uint32_t> counters_{kBins};  // zero between calls
};

class LargeWordTable : public ExactTable {
 public:
  void reset(const ImageInfo& image) override {
    format_ = image.format;
    if (!is_zero_ || counters_.span().size() != format_.channels * kBins) {
      counters_ = ZeroedArray<uint64_t>(format_.channels * kBins);
    }
    is_zero_ = false;
  }

  void add(Bytes pixels) override {
    const size_t most = std::max<size_t>(kBytesInCache / format_.pixel_bytes(), 1) * format_.pixel_bytes();
    for (size_t at = 0; at < pixels.size(); at += most) {
      const Bytes some = pixels.subspan(at, std::min(most, pixels.size() - at));
      for (size_t channel = 0; channel < format_.channels; ++channel) {
        uint64_t* bins = &counters_.span()[channel * kBins];
        for_each_bin(some, format_, channel, [bins](uint32_t bin) { ++bins[bin]; });
      }
    }
  }

  ImageCounts take() override {
    ImageCounts counts = from_dense(format_, counters_.span());
    if (has_many_bands(format_)) {
      counters_ = {};  // the memory was only lent
      return counts;
    }
    for (size_t channel = 0; channel < counts.size(); ++channel) {
      for (const Bin& bin : counts[channel].histogram) counters_.span()[channel * kBins + bin.key] = 0;
    }
    is_zero_ = true;
    return counts;
  }

  void take_into(std::span<uint64_t> pool) override {
    constexpr size_t kStretch = 512;
    for (size_t start = 0; start < pool.size(); start += kStretch) {
      const auto counters = counters_.span().subspan(start, kStretch);
      uint64_t any = 0;
      for (const uint64_t count : counters) any |= count;
      if (any == 0) continue;  // and its pages stay unwritten
      for (size_t i = 0; i < kStretch; ++i) pool[start + i] += std::exchange(counters[i], 0);
    }
    is_zero_ = true;
  }

 private:
  static constexpr size_t kBytesInCache = size_t{256} << 10;

  PixelFormat format_;
  ZeroedArray<uint64_t> counters_;
  bool is_zero_ = false;
};

}  // namespace

std::unique_ptr<ExactTable> make_small_word_table() { return std::make_unique<SmallWordTable>(); }
std::unique_ptr<ExactTable> make_large_word_table() { return std::make_unique<LargeWordTable>(); }

}  // namespace histo
