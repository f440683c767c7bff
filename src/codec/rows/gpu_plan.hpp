#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "codec/rows/stored_pixels.hpp"
#include "core/run_options.hpp"
#include "count/gpu/spec.hpp"
#include "device/gpu_plan.hpp"

namespace histo {

// Such a part fits in a slot of the default size, and in a stream of a card with 1 GiB free.
constexpr uint64_t kPartPayloadBytes = uint64_t{6} << 20;
constexpr uint64_t kPartDecodedBytes = uint64_t{32} << 20;

// As a decoder's rows give a sample of that value. Nothing if the format has none.
std::optional<uint32_t> sample_bits(long double value, PixelFormat format);

// The base of every GPU decoder's plan. It plans all that comes behind the rows: colour, view and counting.
class RowsPlan : public GpuPlan {
 public:
  // The options and limits need last only until the last add().
  RowsPlan(const ImageInfo& stored, const CountOptions& options, const Limits& limits);

  // Then a spec must have all rows of its page.
  bool needs_whole_pages() const { return options_.has_view() || options_.has_mask; }

  // For the specs that follow. False if the file is left to the CPU. Throws FileError if that would refuse
  // it.
  bool begin_page(const StoredPixels& stored, Size size);

  // Adds a spec to the last part, once its own payload and scratch memory are placed. Its Rows have `shares`,
  // and in them no more than `pixels`.
  template <typename Rows, typename Spec>
  void add(Spec& spec, TeamCounts teams, uint32_t shares, uint64_t pixels, uint32_t demand = 0) {
    spec.rows = place_rows(shares, Rows::kChannelsAtOnce, pixels, teams);
    parts.back().specs.add(spec, teams, demand);
  }

 protected:
  // Before the first page, for rows that come unpacked and say which of their samples are invalid.
  void expect_marked_rows() { are_rows_marked_ = spec_.view.has_marks = true; }

  // Into the last part's payload.
  template <typename T>
  PayloadList<T> place(std::shared_ptr<const void> owner, const std::vector<T>& items) {
    return GpuPlan::place(parts.size() - 1, std::move(owner), items);
  }

 private:
  bool plan_colors(const StoredPixels& stored);
  bool plan_image(const StoredPixels& stored);
  bool plan_nodata(const StoredPixels& stored);
  bool plan_floats();
  bool plan_keeping(Size size);
  bool plan_view(Size size);
  RowsSpec place_rows(uint32_t shares, uint32_t channels_at_once, uint64_t pixels, TeamCounts& teams);
  ViewSpec::Axis place_axis(const std::shared_ptr<const Taps>& taps, uint32_t padding);

  const CountOptions& options_;
  const Limits& limits_;
  bool has_begun_ = false;
  bool are_rows_marked_ = false;
  ViewStyle style_;
  std::shared_ptr<const std::vector<double>> edges_;

  // Of the current page:
  RowsSpec spec_{};
  std::shared_ptr<const std::vector<uint32_t>> palette_;
  std::optional<View> view_;
};

}  // namespace histo
