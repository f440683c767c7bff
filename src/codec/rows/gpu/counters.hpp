#pragma once

// A team's own counters, in shared memory, and their way into a job's target.

#include "codec/rows/gpu/channel_map.hpp"
#include "device/team.hpp"

namespace histo {

constexpr uint32_t kByteBins = 256;
static_assert(kByteBins == kTeamSize, "a thread takes one bin");

// For tables that shared memory cannot hold. The first key to reach a line keeps it, and the others go
// straight to the target. Frequent keys come early, so the atomics that are left seldom collide.
struct CounterCache {
  static constexpr uint32_t kLines = 4096;
  static constexpr uint32_t kNoKey = ~0U;

  uint32_t keys[kLines];
  uint32_t counts[kLines];

  HISTO_SHARED void clear(uint32_t thread) {
    for (uint32_t line = thread; line < kLines; line += kTeamSize) {
      keys[line] = kNoKey;
      counts[line] = 0;
    }
  }

  template <typename Team>
  HISTO_SHARED void count(const Team& team, uint32_t key, const Target& target, const Memory& memory) {
    // Channels have like values. An odd step near the golden ratio spreads them over the lines.
    const uint32_t line = (key + (key >> 16) * 2531) % kLines;
    if (const uint32_t owner = team.claim(keys[line], kNoKey, key); owner == key || owner == kNoKey) {
      team.add(counts[line], 1U);
    } else {
      target.add(team, memory, key, 1);
    }
  }

  template <typename Team>
  HISTO_SHARED void flush(const Team& team, uint32_t thread, const Target& target,
                          const Memory& memory) const {
    for (uint32_t line = thread; line < kLines; line += kTeamSize) {
      if (keys[line] != kNoKey) target.add(team, memory, keys[line], counts[line]);
    }
  }
};

// Adds `count` 8-bit samples, already chosen or weighed by the map's rule, to one counted channel.
template <typename Team>
HISTO_SHARED void add_bytes(const Team& team, const ChannelMap& map, uint32_t channel, uint32_t value,
                            uint32_t count, const Target& target, const Memory& memory) {
  if (map.rule == ChannelMap::Rule::palette) value = map.palette[value][channel];
  if (count != 0) target.add(team, memory, channel * kByteBins + value, count);
}

}  // namespace histo
