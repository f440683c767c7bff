#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/count_options.hpp"
#include "core/histogram.hpp"
#include "core/run_options.hpp"
#include "core/skipped_kinds.hpp"

namespace histo {

struct FileNote {
  std::string path;
  std::string reason;

  friend bool operator==(const FileNote&, const FileNote&) = default;
};

// One class of a set of segmentation masks.
struct MaskClass {
  uint32_t id = 0;
  uint64_t pixels = 0;
  uint64_t images = 0;
  uint64_t pixels_of_those_images = 0;
  double weight = 0;  // median-frequency balancing

  friend bool operator==(const MaskClass&, const MaskClass&) = default;
};

// The pooled counts of all images of one format.
struct Group {
  PixelFormat format;
  uint64_t images = 0;
  ImageCounts channels;
  std::vector<MaskClass> classes;  // for index formats

  friend bool operator==(const Group&, const Group&) = default;
};

struct RunSummary {
  std::optional<Mode> mode;  // unset when no GPU ran
  std::string device = "cpu";
  double seconds = 0;
  uint64_t decoded_on_gpu = 0;
  uint64_t reused = 0;
  uint64_t dropped = 0;    // from the store
  std::string why_no_gpu;  // set if CUDA was tried and did not start
};

struct Result {
  CountOptions options;
  uint64_t counted = 0;
  uint64_t skipped = 0;
  std::vector<FileNote> failed;
  std::vector<FileNote> warnings;
  std::vector<Group> groups;  // most images first, then by format
  RunSummary run;
  SkippedKinds skipped_kinds;
};

// By path, so that the same files give the same result in whatever order or shards they came.
void sort_notes(Result& result);

}  // namespace histo
