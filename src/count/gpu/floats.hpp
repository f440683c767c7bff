#pragma once

// Floats on a GPU: their keys, which of them count, and the stage that sums them.

#include <type_traits>

#include "core/float_sums.hpp"
#include "core/nodata.hpp"
#include "core/sketch.hpp"
#include "count/gpu/color.hpp"

namespace histo {

// A float's sign, exponent and first 12 fraction bits, in the order of the values: all that the sketch keeps
// of one that is not subnormal.
constexpr uint32_t kFloatKeyShift = 11;
constexpr uint32_t kFloatKeys = 1U << (32 - kFloatKeyShift);
constexpr uint32_t kFloatSign = 1U << 31;
constexpr uint32_t kFloatExponent = 0x7F800000;

HISTO_SHARED uint32_t float_key(uint32_t bits) {
  return (bits > kFloatSign ? ~bits : bits | kFloatSign) >> kFloatKeyShift;
}

// The sketch_key() of the floats that have this float_key().
HISTO_SHARED uint32_t sketch_key_of(uint32_t key) {
  constexpr uint32_t kZero = kFloatKeys / 2;
  constexpr uint32_t kSmallerDoubles = (1023 - 127) << 12;  // the keys of the exponents that floats lack
  if (key == kZero) return kSketchSign;
  return kSketchSign + (key - kZero) + (key > kZero ? kSmallerDoubles : 0 - kSmallerDoubles);
}

HISTO_SHARED bool is_counted(const FloatRules& rules, const RowPixel<float, 1>& pixel) {
  const uint32_t bits = pixel.samples[0];
  bool counted = pixel.is_valid(0) && (bits & kFloatExponent) != kFloatExponent;
  if (rules.has_nodata) counted &= !matches_nodata(same_bits<float>(bits), rules.nodata);
  for (uint32_t i = 0; i < rules.ignored_count; ++i) counted &= same_bits<float>(bits) != rules.ignored[i];
  return counted;
}

// Each share's sums come back on their own and are added in order, so every run gives the same moments.
template <typename Rows>
struct SumFloats {
  static constexpr const char* kName = Rows::kSumName;
  static constexpr RowsSplit kSplit = Rows::kSumSplit;

  struct Shared {
    FloatSums sums[kTeamSize];
    typename Rows::Shared rows;
  };

  template <typename Team>
  struct Sink {
    static constexpr bool kClips = false;

    const FloatRules& rules;
    const Target& target;
    const Memory& memory;
    typename Team::template Local<FloatSums> sums;

    HISTO_SHARED bool wants(Spot /*spot*/, uint32_t /*columns*/) const { return true; }

    template <typename Sample, uint32_t kSamples>
    HISTO_SHARED void take(Spot spot, const RowPixel<Sample, kSamples>& pixel) {
      if constexpr (std::is_same_v<Sample, float>) {
        const uint32_t bits = pixel.samples[0];
        if (!is_counted(rules, pixel)) {
          ++sums[spot.thread].ignored;
        } else if ((bits & kFloatExponent) == 0 && (bits & ~kFloatSign) != 0) {
          target.reject(memory);  // the sketch keeps more of a subnormal than its key does
        } else {
          sums[spot.thread].add(same_bits<float>(bits));
        }
      }
    }
  };

  template <typename Team, typename Spec>
  HISTO_SHARED void operator()(const Team& team, const Spec& spec, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    const Target& target = spec.head.target;
    // Its threads may reject the file, so all must have looked first.
    if (team.any(target.is_rejected(memory))) return;
    Sink<Team> sink{spec.rows.floats, target, memory, {}};
    Rows::read(team, spec, Rows::channels_of(spec.rows, share, memory).row_share(), memory, shared.rows,
               sink);
    team.each([&](uint32_t thread) { shared.sums[thread] = sink.sums[thread]; });
    team.scan(shared.sums);
    team.one([&] {
      auto* all = reinterpret_cast<FloatSums*>(memory.results + target.sums);
      all[spec.rows.first_sum_share * spec.rows.channels + share] = shared.sums[kTeamSize - 1];
    });
  }
};

}  // namespace histo
