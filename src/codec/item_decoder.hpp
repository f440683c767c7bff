#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codec/format_decoder.hpp"
#include "codec/overlay.hpp"
#include "core/count_options.hpp"
#include "count/stages.hpp"
#include "io/companions.hpp"

namespace histo {

// An image with its validity and its labels. Its format's decoder gives rows, and this leads them through the
// stages that the options and the image's marks call for.
class ItemDecoder final : public Decoder {
 public:
  // `source` and `options` must outlive it.
  ItemDecoder(const Format& format, const ByteSource& source, const Companions& companions,
              const CountOptions& options, const DecodeSettings& settings);

  // Reads a mask's header, and finds how it lies. `source` must outlive this. `void_label` is one that the
  // dataset's convention has.
  void open_mask(const Format& format, const ByteSource& source, const Companions& companions,
                 std::optional<uint32_t> void_label = std::nullopt);
  const ItemDecoder& mask() const { return *mask_; }
  // After that, and before anything is decoded: lays its labels over the pixels that decode() gives.
  void lay_labels();
  // Null unless they were laid.
  const Overlay* labels() const { return labels_ ? &*labels_ : nullptr; }
  // In place of laying them, for a reader that goes through the pages row by row.
  std::unique_ptr<Overlay> labels_by_rows() const;

  // Whether its pixels are one page of the file's own bytes, which nothing but a view comes between.
  bool has_plain_bytes() const;
  const StoredPixels& stored() const { return rows_->stored(); }
  const Stages::Plan& stages() const { return plan_; }
  const std::list<Overlay>& validity_masks() const { return masks_; }
  const CountOptions& options() const { return options_; }
  const DecodeSettings& settings() const { return settings_; }

  const ImageInfo& info() const override { return info_; }
  Size size_of(uint32_t page) const override { return View::size_for(options_, rows_->size_of(page)); }
  Size stored_size_of(uint32_t page) const override { return rows_->size_of(page); }
  std::optional<Grid> grid() const override { return rows_->grid(); }
  uint32_t orientation() const override { return rows_->orientation(); }
  uint32_t slices() const override { return rows_->slices(); }
  std::optional<PageAxes> page_axes() const override { return rows_->page_axes(); }
  uint32_t middle_page() const override { return rows_->middle_page(); }

  size_t parts() const override { return joined_.empty() ? rows_->parts() : joined_.size(); }
  uint64_t pixels_in(size_t part) const override;
  bool are_parts_in_turn() const override { return rows_->are_parts_in_turn(); }
  const Stack* stack() const override { return rows_->stack(); }
  uint32_t channel_of(size_t part) const override { return rows_->channel_of(stored_parts(part).front()); }
  bool rests_on_other_file() const override;

  void decode(size_t part, PixelSink& sink) override;
  std::optional<Blocks> blocks() const override;
  std::unique_ptr<BlockReader> read_blocks(PixelSink& sink) override;
  std::vector<std::string> warnings() const override;

 private:
  // For labels that need no stage but a view.
  ItemDecoder(std::unique_ptr<FormatDecoder> rows, const CountOptions& options,
              const DecodeSettings& settings);

  std::shared_ptr<ItemDecoder> open_labels(const Format& format, const ByteSource& source,
                                           const Companions& companions);
  void mark_by_value(std::vector<long double> values);
  void plan_view();
  void plan_scale();
  Overlay::Beneath beneath_overlay() const;
  void make_room_for(const Overlay& overlay);
  void join_parts();
  std::vector<size_t> stored_parts(size_t part) const {
    return joined_.empty() ? std::vector{part} : joined_[part];
  }

  const CountOptions& options_;
  const DecodeSettings settings_;
  const std::unique_ptr<const ByteSource> source_;
  const std::unique_ptr<FormatDecoder> rows_;
  ImageInfo info_;
  Stages::Plan plan_;
  std::list<Overlay> masks_;
  CountOptions label_options_;
  CountOptions laid_options_;  // of labels that were turned or shifted to lie on this
  std::string label_warning_;
  std::shared_ptr<ItemDecoder> mask_;
  std::vector<uint32_t> mask_pages_;
  Overlay::Blame blame_mask_;
  std::optional<Overlay> labels_;
  Amount memory_ = 0;                            // for one part, beside its counters
  std::map<uint32_t, uint64_t> pixels_in_view_;  // by channel
  std::vector<std::vector<size_t>> joined_;
};

// Why an image fails whose labels do.
std::string bad_labels_reason(std::string_view path, std::string_view cause);

}  // namespace histo
