#pragma once

// Stage 2: a thread gathers one block's coefficients from all of its scans, and transforms them.

#include "codec/jpeg/gpu/idct.hpp"
#include "codec/jpeg/gpu/multi_scan/scan_reader.hpp"

namespace histo::jpeg {

struct GatherBlocks {
  static constexpr const char* kName = "kernel JPEG gather and IDCT";
  static constexpr Split kSplit = kBlockGroups;
  struct Shared {
    TeamBlocks blocks;
    HuffmanLookup lookup;
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const MultiScanSpec& spec, uint32_t share,
                               const Memory& memory, Shared& shared) const {
    const Target& target = spec.head.target;
    if (team.any(target.is_rejected(memory))) return;
    const BlockGroup group = BlockGroup::of(spec.frame, kTeamSize, share);
    const Component& component = spec.frame.components[group.component];
    const ComponentScans& scans = spec.components[group.component];
    const uint32_t blocks = component.blocks();

    for (uint32_t i = 0; i < scans.ac_scans.count; ++i) {
      team.each([&](uint32_t thread) {
        if (i == 0) shared.blocks.prepare(component, thread);
        if (i == 0) shared.blocks.clear(thread);
        copy_lookups(scans.lookups.in(memory) + i, 1, &shared.lookup, thread);
      });
      team.each([&](uint32_t thread) {
        const uint32_t block = group.first_block + thread;
        if (block >= blocks) return;
        const BandStart start = scans.band_starts.in(memory)[size_t{i} * blocks + block];
        if (!apply(scans.ac_scans.in(memory)[i], start, memory, shared, thread)) target.reject(memory);
      });
    }

    team.each([&](uint32_t thread) {
      const uint32_t block = group.first_block + thread;
      if (block >= blocks) return;
      const uint32_t x = block % component.blocks_across;
      const uint32_t y = block / component.blocks_across;
      const int32_t dc = scans.dc_values.in(memory)[block] << scans.dc_shift |
                         low_dc_bits(spec, group.component, x, y, memory);
      if (!is_in_range(dc)) return target.reject(memory);
      BlockWeight weight;
      shared.blocks.dequantise(0, thread, dc, weight);
      for (uint32_t k = 1; k < kBlockSize; ++k) {
        shared.blocks.dequantise(k, thread, shared.blocks.values[k][thread], weight);
      }
      if (!weight.is_bearable() ||
          !shared.blocks.transform(thread, component.corner_of(x, y, memory), component.pitch))
        target.reject(memory);
    });
  }

  // Returns whether the values were in range.
  HISTO_SHARED static bool apply(const AcScan& scan, BandStart start, const Memory& memory, Shared& shared,
                                 uint32_t thread) {
    const Band band(scan, shared.lookup);
    const uint32_t shift = scan.shift;
    BitReader reader(memory, start.bit());
    Range range;
    if (scan.refines()) {
      refine(band, 1 << shift, start.has_ended(), reader, shared.blocks, thread);
    } else if (!start.has_ended()) {
      band.read_first(reader, [&](uint32_t k, int32_t value) {
        shared.blocks.values[k][thread] = static_cast<int16_t>(range.see(value << shift));
      });
    }
    return range.holds_coefficients();
  }

  // It goes coefficient by coefficient, not symbol by symbol, which keeps the threads of a warp in step.
  HISTO_SHARED static void refine(const Band& band, int32_t step, bool has_ended, BitReader& reader,
                                  TeamBlocks& blocks, uint32_t thread) {
    uint32_t zeros_to_pass = has_ended ? Symbol::kEndOfBlock : 0;
    int32_t new_value = 0;
    for (uint32_t k = band.first; k <= band.last; ++k) {
      uint32_t bits = 0;
      if (zeros_to_pass == 0) {
        const Symbol symbol = band.peek(reader);
        bits = symbol.bits();
        zeros_to_pass = symbol.advance();
        new_value = symbol.value(reader.window()) * step;
      }
      int16_t& value = blocks.values[k][thread];
      if (value != 0) {
        const bool grows = reader.window() << bits++ >> 31 != 0;
        if (grows) value = static_cast<int16_t>(value + (value > 0 ? step : -step));
      } else if (--zeros_to_pass == 0) {
        value = static_cast<int16_t>(new_value);
      }
      reader.skip_few(bits);
    }
  }

  // A scan that refines DC values is a bit for each block, so it needs no parsing.
  HISTO_SHARED static int32_t low_dc_bits(const MultiScanSpec& spec, uint32_t c, uint32_t x, uint32_t y,
                                          const Memory& memory) {
    int32_t bits = 0;
    for (uint32_t i = 0; i < spec.dc_refinements.count; ++i) {
      const DcScan& scan = spec.dc_refinements.in(memory)[i];
      const DcScan::Member member = scan.members[c];
      if (member.columns == 0) continue;
      const uint32_t mcu = y / member.rows * scan.mcus_across + x / member.columns;
      const uint32_t in_mcu = member.first_in_mcu + y % member.rows * member.columns + x % member.columns;
      const uint32_t bit = spec.bounds.in(memory)[scan.intervals.first_bound + mcu / scan.intervals.mcus] +
                           mcu % scan.intervals.mcus * scan.blocks_in_mcu + in_mcu;
      bits |= (memory.payload[bit / 8] >> (7 - bit % 8) & 1) << scan.shift;
    }
    return bits;
  }
};

}  // namespace histo::jpeg
