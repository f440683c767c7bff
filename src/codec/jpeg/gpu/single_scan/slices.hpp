#pragma once

// Skips through the symbols of the unstuffed stream, from a state that may be a guess.

#include "codec/jpeg/gpu/single_scan/spec.hpp"

namespace histo::jpeg {

// Where a walk stands in an MCU, and the table that it reads with there. To look that up, and not work it
// out, halves the instructions of a stride.
struct Step {
  // Of places. An advance may reach past its block's end.
  static constexpr uint32_t kBlockPitch = 2 * kBlockSize;

  uint32_t packed;

  HISTO_SHARED uint32_t place() const { return packed >> 16; }
  HISTO_SHARED uint32_t zigzag() const { return place() % kBlockPitch; }
  HISTO_SHARED uint32_t block() const { return place() / kBlockPitch; }
  HISTO_SHARED uint32_t lookup_offset() const { return packed & 0xFFFFU; }
};

struct WalkTables {
  Step steps[kMaxBlocksInMcu * Step::kBlockPitch + 1];  // by a place plus an advance
  BlockLookups lookups[kMaxComponents];  // last: only as many exist as an image of the batch has codes

  // One thread's share.
  HISTO_SHARED void prepare(const Spec& spec, const Memory& memory, uint32_t thread) {
    copy_lookups(spec.lookups.in(memory), spec.code_count, lookups, thread);
    // Nothing in the stream tells apart blocks that share their codes, and nothing here needs to.
    const uint32_t period = spec.code_count == 1 ? 1 : spec.frame.blocks_in_mcu;
    for (uint32_t reached = thread; reached <= period * Step::kBlockPitch; reached += kTeamSize) {
      const bool has_ended = reached % Step::kBlockPitch >= kBlockSize;
      const uint32_t zigzag = has_ended ? 0 : reached % Step::kBlockPitch;
      const uint32_t block = (reached / Step::kBlockPitch + (has_ended ? 1 : 0)) % period;
      const auto* lookup = reinterpret_cast<const uint8_t*>(&lookups[spec.code_of[block]].at(zigzag));
      const auto offset = static_cast<uint32_t>(lookup - reinterpret_cast<const uint8_t*>(lookups));
      steps[reached] = {(block * Step::kBlockPitch + zigzag) << 16 | offset};
    }
  }

  HISTO_SHARED const HuffmanLookup& lookup_at(Step step) const {
    return *reinterpret_cast<const HuffmanLookup*>(reinterpret_cast<const uint8_t*>(lookups) +
                                                   step.lookup_offset());
  }
};
static_assert(sizeof(WalkTables::lookups) <= 1U << 16);

class SliceWalker {
 public:
  // `first_byte` is a multiple of 16.
  HISTO_SHARED SliceWalker(const Spec& spec, const Memory& memory, const WalkTables& tables,
                           uint32_t first_byte, SliceState entry)
      : spec_(spec),
        tables_(tables),
        next_words_(reinterpret_cast<const Bytes16*>(spec.stream.in(memory)) + first_byte / sizeof(Bytes16)),
        interval_ends_(spec.interval_ends.in(memory)),
        bit_(entry.bit()),
        step_(tables.steps[entry.block_in_mcu() * Step::kBlockPitch + entry.zigzag()]) {
    const uint32_t position = 8 * first_byte + bit_;
    // An end at the very entry may have been seen by the slice before. Seeing it twice changes nothing.
    interval_ = partition_point(spec.intervals - 1, [&](unsigned i) { return interval_ends_[i] < position; });
    end_ = greater(interval_ends_[interval_], position) - 8 * first_byte;
  }

  HISTO_SHARED SliceState state() const { return SliceState::of(bit_ % 32, step_.zigzag(), step_.block()); }

  // Reads the strides that start in the next `bytes`, and calls put(marks) for each 16 of them.
  template <typename Put>
  HISTO_SHARED void walk(uint32_t bytes, Put put) {
    Bytes16 now = *next_words_;
    for (uint32_t done = 0; done < bytes; done += sizeof now) {
      const Bytes16 ahead = *++next_words_;
      Bytes16 marks;
      HISTO_UNROLL
      for (uint32_t i = 0; i < 4; ++i) {
        marks.words[i] = read_word(now.words[i], i < 3 ? now.words[i + 1] : ahead.words[0]);
      }
      put(marks);
      now = ahead;
    }
  }

 private:
  static constexpr uint32_t kFinished = 1U << 30;

  // A warp takes a word at a time, so the words stay in registers. Each instruction here shows in the run
  // time.
  HISTO_SHARED uint32_t read_word(uint32_t word, uint32_t next_word) {
    uint32_t marks = 0;
    const auto take = [&](Symbol stride) {
      marks |= (step_.zigzag() == 0 ? 1U : 0U) << bit_;
      bit_ += stride.bits();
      step_ = tables_.steps[step_.place() + stride.advance()];
    };
    while (bit_ < 32) {
      const uint32_t window = window_of(word, next_word, bit_);
      Symbol stride = tables_.lookup_at(step_).peek(window);
      const bool is_within = bit_ + stride.bits() <= end_;
      if (!stride.is_unknown() && is_within) {
        take(stride);
        continue;
      }
      const BlockCodes& codes = spec_.codes[spec_.code_of[step_.block()]];
      if (stride.is_unknown()) stride = search_code(step_.zigzag() == 0 ? codes.dc : codes.ac, window);
      // Padding is ones, which no code word is, so what is read there always runs past the end.
      bit_ + stride.bits() > end_ ? restart() : take(stride);
    }
    bit_ -= 32;
    end_ -= 32;
    return marks;
  }

  HISTO_SHARED void restart() {
    step_ = tables_.steps[0];
    const uint32_t* ends = interval_ends_ + interval_;
    // An empty interval is damage, and a million of them would take long.
    if (interval_ + 1 == spec_.intervals || ends[1] == ends[0]) {
      bit_ = kFinished;
      return;
    }
    bit_ = end_;
    end_ += ends[1] - ends[0];
    ++interval_;
  }

  const Spec& spec_;
  const WalkTables& tables_;
  const Bytes16* next_words_;
  const uint32_t* interval_ends_;
  uint32_t interval_;
  uint32_t bit_;  // this and the interval's end count from the current word
  uint32_t end_;
  Step step_;
};

}  // namespace histo::jpeg
