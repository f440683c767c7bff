#pragma once

#include <cstdint>
#include <vector>

#include "core/histogram.hpp"

namespace histo {

// Counters for keys of up to 24 bits, in pages that exist only once they are touched.
class BinTable {
 public:
  uint64_t& operator[](uint32_t key) {
    const size_t page = key >> kPageBits;
    if (page >= pages_.size()) pages_.resize(page + 1);
    if (pages_[page].empty()) pages_[page].resize(kPageSize);
    return pages_[page][key % kPageSize];
  }

  void add(const Histogram& histogram) {
    for (auto bin = histogram.begin(); bin != histogram.end();) {
      const uint32_t first = bin->key - bin->key % kPageSize;
      uint64_t* page = &(*this)[first];
      for (; bin != histogram.end() && bin->key - first < kPageSize; ++bin)
        page[bin->key - first] += bin->count;
    }
  }

  Histogram histogram() const {
    Histogram bins;
    for (uint32_t page = 0; page < pages_.size(); ++page) {
      for (uint32_t i = 0; i < pages_[page].size(); ++i) {
        if (pages_[page][i] != 0) bins.push_back({page * kPageSize + i, pages_[page][i]});
      }
    }
    return bins;
  }

 private:
  static constexpr uint32_t kPageBits = 12;
  static constexpr uint32_t kPageSize = 1U << kPageBits;

  std::vector<std::vector<uint64_t>> pages_;
};

}  // namespace histo
