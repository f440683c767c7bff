#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "count/gpu/team.hpp"

namespace histo::test {

// A team as a loop. Its threads run last to first, which breaks code that counts on their order.
struct LoopTeam {
  template <typename T>
  using Local = std::array<T, kTeamSize>;

  uint32_t threads = kTeamSize;

  template <typename Function>
  void each(Function function) const {
    for (uint32_t thread = threads; thread-- > 0;) function(thread);
  }

  template <typename Function>
  void each_in_warp(Function function) const {
    each(function);
  }

  template <typename Function>
  void one(Function function) const {
    function();
  }

  template <typename Sum>
  void scan(Sum* items) const {
    std::partial_sum(items, items + kTeamSize, items);
  }

  bool any(bool flag) const { return flag; }

  template <typename Count>
  Count add(Count& total, Count count) const {
    return std::exchange(total, total + count);
  }

  void lower(uint32_t& least, uint32_t value) const { least = std::min(least, value); }
  uint32_t claim(uint32_t& word, uint32_t was, uint32_t now) const {
    return word == was ? std::exchange(word, now) : word;
  }
};

}  // namespace histo::test
