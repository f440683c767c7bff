#pragma once

// Counts under labels. The image's decoder has kept its pixels as a view, so these stages know no format.

#include "count/gpu/count.hpp"
#include "count/gpu/view.hpp"

namespace histo {

// Pixels that follow one another in a view.
struct PixelRun {
  uint32_t first;
  uint32_t end;  // how many pixels this run and those before it have
};

// Byte labels that a decoder has kept as a view, beside the image's.
struct KeptLabels {
  static constexpr uint16_t kVoid = kByteBins;

  RowsSpec rows;
  uint64_t payload;  // where that decoder's offsets start
  uint64_t scratch;
  PayloadList<uint16_t> classes;  // for each label: its class, or kVoid
  uint32_t first_foreground;      // the lowest such class

  HISTO_SHARED ViewReader<Samples::bytes> reader(Memory memory) const {
    memory.payload += payload;
    memory.scratch += scratch;
    return {rows, 0, memory};
  }
};

// Some pixels of an image: all, under labels that are kept, or else the runs that the host has listed.
struct ClassSpec {
  static constexpr Turn kTurn = Turn::classes;
  enum Split : uint8_t { kEachClass };

  SpecHead head;
  RowsSpec rows;
  uint32_t pixels;
  bool has_labels;
  KeptLabels labels;
  PayloadList<PixelRun> runs;

  HISTO_SHARED uint32_t shares() const { return divide_up(pixels, uint32_t{kPixelsInShare}); }
  HISTO_SHARED uint32_t end_of(uint32_t share) const { return lesser((share + 1) * kPixelsInShare, pixels); }
};

// Calls take(pixel, label) for a thread's pixels of a share.
template <Samples kSamples, typename Take>
HISTO_SHARED void for_each_labelled(const ClassSpec& spec, uint32_t share, uint32_t thread,
                                    const ViewReader<kSamples>& image, const Memory& memory, Take take) {
  // A load cannot pass an atomic, so several are issued before the first is used.
  constexpr uint32_t kAtOnce = 4;
  const ViewReader<Samples::bytes> labels = spec.labels.reader(memory);
  const uint32_t end = spec.end_of(share);
  uint32_t at = share * kPixelsInShare + thread;
  if (!spec.rows.view.has_passes) {
    for (; at + (kAtOnce - 1) * kTeamSize < end; at += kAtOnce * kTeamSize) {
      ViewPixel pixels[kAtOnce];
      uint32_t words[kAtOnce];
      HISTO_UNROLL
      for (uint32_t i = 0; i < kAtOnce; ++i) {
        pixels[i] = image.kept(at + i * kTeamSize);
        words[i] = labels.kept(at + i * kTeamSize).word;
      }
      HISTO_UNROLL
      for (uint32_t i = 0; i < kAtOnce; ++i) take(pixels[i], byte_of(words[i], 0));
    }
  }
  HISTO_NO_UNROLL
  for (; at < end; at += kTeamSize) take(image.at(at), byte_of(labels.at(at).word, 0));
}

// The foreground, with all other pixels as invalid ones; or the runs.
struct SelectedRows : ResizedRows<Samples::any> {
  static constexpr const char* kSumName = "kernel sum under labels";
  static constexpr const char* kCountName = "kernel count under labels";

  struct Shared {
    bool is_foreground[kByteBins];
  };

  template <typename Team, typename Sink>
  HISTO_SHARED static void read(const Team& team, const ClassSpec& spec, const RowShare& share,
                                const Memory& memory, Shared& shared, Sink& sink) {
    const ViewReader<kSamples> image(spec.rows, share.first_sample, memory);
    if (!spec.has_labels)
      return team.each([&](uint32_t thread) { read_runs(thread, spec, share.number, image, memory, sink); });
    team.each([&](uint32_t label) {
      const uint32_t id = spec.labels.classes.in(memory)[label];
      shared.is_foreground[label] = id >= spec.labels.first_foreground && id != KeptLabels::kVoid;
    });
    team.each([&](uint32_t thread) {
      for_each_labelled(spec, share.number, thread, image, memory, [&](ViewPixel pixel, uint32_t label) {
        image.give(sink, thread, {pixel.word, shared.is_foreground[label] ? pixel.invalid : ~0U});
      });
    });
  }

 private:
  template <typename Sink>
  HISTO_SHARED static void read_runs(uint32_t thread, const ClassSpec& spec, uint32_t share,
                                     const ViewReader<kSamples>& image, const Memory& memory, Sink& sink) {
    const PixelRun* run = spec.runs.in(memory);
    const PixelRun* const first = run;
    uint32_t reach = spec.runs.count;
    for (uint32_t at = share * kPixelsInShare + thread; at < spec.end_of(share); at += kTeamSize) {
      if (run->end <= at) run += partition_point(reach, [&](unsigned i) { return run[i].end <= at; });
      // No run is empty, so the thread's next pixel is no more runs away than pixels.
      reach = lesser(spec.runs.count - static_cast<uint32_t>(run - first), uint32_t{kTeamSize});
      image.give(sink, thread, image.at(run->first + (at - (run == first ? 0 : run[-1].end))));
    }
  }
};

// The common case: 8-bit pixels of one word under kept labels, into a table for each class. The pixels of
// each class come back as the target's sums.
//
// A share has few classes, so it finds those and gives each its counters in shared memory. If they do not
// all fit, it goes over its pixels again.
struct CountClasses {
  static constexpr const char* kName = "kernel count classes";
  static constexpr ClassSpec::Split kSplit = ClassSpec::kEachClass;
  static constexpr uint32_t kTables = 48;  // of one channel. With more, a multiprocessor holds one team less.

  struct Shared {
    uint32_t tables[kTables][kByteBins];
    uint32_t pixels[kByteBins + 1];  // by class
    uint32_t ranks[kByteBins];       // by class, from 1 among those present
    uint16_t ids[kByteBins];         // by rank, from 0
    uint16_t of_label[kByteBins];    // its class, and later that one's rank from 0
  };

  template <typename Team>
  HISTO_SHARED void operator()(const Team& team, const ClassSpec& spec, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    if (spec.head.target.is_rejected(memory)) return;
    const ViewReader<Samples::bytes> image(spec.rows, 0, memory);
    rank_classes(team, spec, share, image, memory, shared);
    const uint32_t channels = spec.rows.channels;
    const uint32_t present = shared.ranks[kByteBins - 1];
    for (uint32_t first = 0; first < present; first += kTables / channels) {
      const uint32_t count = lesser(kTables / channels, present - first);
      team.each([&](uint32_t value) {
        for (uint32_t table = 0; table < count * channels; ++table) shared.tables[table][value] = 0;
      });
      team.each([&](uint32_t thread) {
        for_each_labelled(spec, share, thread, image, memory, [&](ViewPixel pixel, uint32_t label) {
          const uint32_t rank = shared.of_label[label] - first;
          HISTO_UNROLL
          for (uint32_t c = 0; c < kWholePixels; ++c) {
            if (rank < count && c < channels)
              team.add(shared.tables[rank * channels + c][byte_of(pixel.word, c)], 1U);
          }
        });
      });
      team.each([&](uint32_t value) {
        for (uint32_t rank = 0; rank < count; ++rank) {
          for (uint32_t c = 0; c < channels; ++c) {
            const uint32_t key = (shared.ids[first + rank] * channels + c) * kByteBins + value;
            if (const uint32_t times = shared.tables[rank * channels + c][value]; times != 0)
              spec.head.target.add(team, memory, key, times);
          }
        }
      });
    }
  }

 private:
  template <typename Team>
  HISTO_SHARED static void rank_classes(const Team& team, const ClassSpec& spec, uint32_t share,
                                        const ViewReader<Samples::bytes>& image, const Memory& memory,
                                        Shared& shared) {
    team.each([&](uint32_t label) {
      shared.pixels[label] = 0;
      shared.of_label[label] = spec.labels.classes.in(memory)[label];
    });
    team.each([&](uint32_t thread) {
      for_each_labelled(spec, share, thread, image, memory, [&](ViewPixel /*pixel*/, uint32_t label) {
        team.add(shared.pixels[shared.of_label[label]], 1U);
      });
    });
    team.each([&](uint32_t id) { shared.ranks[id] = shared.pixels[id] != 0 ? 1 : 0; });
    team.scan(shared.ranks);
    team.each([&](uint32_t thread) {
      if (shared.pixels[thread] != 0) {
        team.add(reinterpret_cast<uint32_t*>(memory.results + spec.head.target.sums)[thread],
                 shared.pixels[thread]);
        shared.ids[shared.ranks[thread] - 1] = static_cast<uint16_t>(thread);
      }
      if (const uint32_t id = shared.of_label[thread]; id != KeptLabels::kVoid)
        shared.of_label[thread] = static_cast<uint16_t>(shared.ranks[id] - 1);
    });
  }
};

}  // namespace histo
