#include "core/bin_table.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace histo {
namespace {

constexpr uint32_t kPageSize = 4096;
constexpr uint32_t kMostCountersPerBin = 16;

uint32_t page_of(uint32_t key) { return key - key % kPageSize; }

}  // namespace

void BinTable::Page::add(std::span<const Bin> bins) {
  uint32_t size = bins.back().key % kPageSize + 1;
  if (!listed.empty()) size = std::max(size, listed.back().key % kPageSize + 1);
  if (counters.empty() && std::max(listed.size(), bins.size()) * kMostCountersPerBin < size) {
    auto place = listed.begin();
    for (const Bin& bin : bins) {
      place = std::ranges::lower_bound(place, listed.end(), bin.key, {}, &Bin::key);
      if (place == listed.end() || place->key != bin.key) place = listed.insert(place, {bin.key, 0});
      place->count += bin.count;
    }
    return;
  }
  if (counters.size() < size) counters.resize(std::bit_ceil(size));
  for (const Bin& bin : listed) counters[bin.key % kPageSize] = bin.count;
  listed = Histogram();
  for (const Bin& bin : bins) counters[bin.key % kPageSize] += bin.count;
}

uint64_t& BinTable::operator[](uint32_t key) {
  spread(std::exchange(packed_, {}));
  Page& page = pages_[page_of(key)];
  page.add(std::array{Bin{key, 0}});
  if (!page.counters.empty()) return page.counters[key % kPageSize];
  return std::ranges::lower_bound(page.listed, key, {}, &Bin::key)->count;
}

void BinTable::add(const Histogram& histogram) {
  if (histogram.empty()) return;
  if (packed_.empty() && pages_.empty()) {
    packed_ = histogram;
    return;
  }
  spread(std::exchange(packed_, {}));
  spread(histogram);
}

void BinTable::spread(const Histogram& histogram) {
  for (auto bin = histogram.begin(); bin != histogram.end();) {
    const uint32_t first = page_of(bin->key);
    const auto end = std::ranges::lower_bound(bin, histogram.end(), first + kPageSize, {}, &Bin::key);
    pages_[first].add({bin, end});
    bin = end;
  }
}

void BinTable::pack() {
  for (const auto& [first, page] : std::exchange(pages_, {})) {
    for (const Bin& bin : page.listed) {
      if (bin.count != 0) packed_.push_back(bin);
    }
    for (uint32_t i = 0; i < page.counters.size(); ++i) {
      if (page.counters[i] != 0) packed_.push_back({first + i, page.counters[i]});
    }
  }
}

Histogram BinTable::take() {
  pack();
  return std::exchange(packed_, {});
}

}  // namespace histo
