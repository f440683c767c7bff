#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/histogram.hpp"

namespace histo {

// Counters for keys of up to 24 bits. Its memory follows the keys that it holds, however they are scattered.
class BinTable {
 public:
  // Valid until the next call.
  uint64_t& operator[](uint32_t key);
  void add(const Histogram& histogram);
  // Gives back the memory that only adding needs.
  void pack();
  // Empties it.
  Histogram take();

 private:
  // A page lists its bins until it has enough of them to pay for an array.
  struct Page {
    Histogram listed;
    std::vector<uint64_t> counters;

    void add(std::span<const Bin> bins);
  };

  void spread(const Histogram& histogram);

  // One of these is empty.
  Histogram packed_;
  std::map<uint32_t, Page> pages_;  // by their first keys
};

}  // namespace histo
