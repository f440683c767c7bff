#include "codec/mask/gpu_pair.hpp"

#include <map>
#include <set>
#include <utility>

#include "codec/gpu_decoder.hpp"
#include "count/gpu/classes.hpp"
#include "count/image_tables.hpp"
#include "count/label_runs.hpp"

namespace histo {
namespace {

// For a page, listing more would take the host as long as counting. Those of all pages wait in memory.
constexpr uint64_t kMostRunsInPage = uint64_t{1} << 20;
constexpr uint64_t kMostRuns = uint64_t{1} << 22;

size_t pages_in(const GpuPlan& plan) {
  size_t pages = 0;
  for (const GpuPart& part : plan.parts) pages += part.kept_pages.size();
  return pages;
}

uint32_t pixels_of(const RowsSpec& page) { return page.view.width * page.view.height; }

class RunList {
 public:
  void add(uint32_t first, uint32_t count) {
    if (runs_.empty() || first != next_) runs_.push_back({first, pixels()});
    runs_.back().end += count;
    next_ = first + count;
  }

  uint32_t pixels() const { return runs_.empty() ? 0 : runs_.back().end; }
  const std::vector<PixelRun>& runs() const { return runs_; }

 private:
  std::vector<PixelRun> runs_;
  uint32_t next_ = 0;
};

struct PageRuns {
  RunList foreground;
  std::map<uint32_t, RunList> classes;
};

class PairPlan : public GpuPlan {
 public:
  PairPlan(std::unique_ptr<GpuPlan> image, const ItemDecoder& decoder)
      : image_(std::move(image)),
        by_class_(decoder.options().by_class),
        rules_(decoder.mask().info(), decoder.options()) {
    info = image_->info;
    range_slots = image_->range_slots;
    parts = std::move(image_->parts);
  }

  // Of the only page. False, with nothing changed, if the device cannot decode these labels or count by them.
  bool keep_labels(const ItemDecoder& labels, const Format& format, const ByteSource& source) {
    GpuPart& part = parts[0];
    const RowsSpec rows = part.kept_pages[0];
    const bool has_small_tables =
        rows.type == SampleType::u8 && rows.channels <= kWholePixels && !rows.view.has_marks;
    if (format.gpu == nullptr || (by_class_ && !has_small_tables)) return false;
    const auto classes = std::make_shared<std::vector<uint16_t>>(classes_of_bytes());
    CountOptions options = labels.options();
    options.has_mask = true;
    std::unique_ptr<GpuPlan> mask =
        classes->empty() ? nullptr : format.gpu->plan(source, labels.settings(), options);
    if (!mask || pages_in(*mask) != 1 || !mask->warnings.empty()) return false;

    GpuPart& own = mask->parts[0];
    mask_payload_ = part.place(own.payload_bytes);
    const KeptLabels kept{own.kept_pages[0], mask_payload_, part.scratch_bytes, place(0, classes, *classes),
                          rules_.is_foreground(0) ? 0U : 1U};
    part.steps.push_back({std::move(own.specs), std::nullopt, kept.payload, kept.scratch});
    part.scratch_bytes += own.scratch_bytes;
    part.kept_pages.clear();
    mask_ = std::move(mask);

    const ClassSpec spec{.rows = rows, .pixels = pixels_of(rows), .has_labels = true, .labels = kept};
    add_counting(spec, part.tally, part.steps.emplace_back());
    if (!by_class_) return true;
    GpuStep& step = part.steps.emplace_back();
    step.specs.add(spec, TeamCounts{spec.shares()});
    step.classes = {{Selection::Kind::each_class}, spec.pixels};
    return true;
  }

  // False if they are too many.
  bool list_runs(const Overlay& labels) {
    const size_t label_bytes = labels.decoder().info().format.sample_bytes();
    const std::unique_ptr<OverlayReader> reader = labels.read();
    uint32_t page = 0;
    for (size_t number = 0; number < parts.size(); ++number) {
      GpuPart& part = parts[number];
      GpuStep foreground;
      std::map<uint32_t, GpuStep> classes;
      for (const RowsSpec& rows : std::exchange(part.kept_pages, {})) {
        const std::shared_ptr<const PageRuns> runs = runs_of(*reader, label_bytes, page++, rows.view);
        if (!runs) return false;
        const auto spec_of = [&](const RunList& list) {
          return ClassSpec{.rows = rows, .pixels = list.pixels(), .runs = place(number, runs, list.runs())};
        };
        add_counting(spec_of(runs->foreground), part.tally, foreground);
        part.tally.left_out += pixels_of(rows) - runs->foreground.pixels();
        for (const auto& [id, list] : runs->classes) {
          GpuStep& step =
              classes.try_emplace(id, GpuStep{.classes = {{{Selection::Kind::one_class, id}}}}).first->second;
          add_counting(spec_of(list), *step.classes, step);
        }
      }
      part.steps.push_back(std::move(foreground));
      for (auto& [id, step] : classes) part.steps.push_back(std::move(step));
    }
    return true;
  }

 private:
  void gather_file(size_t part, uint8_t* payload) const override {
    image_->gather(part, payload);
    if (mask_) mask_->gather(0, payload + mask_payload_);
  }

  // Empty if a class's id is no byte.
  std::vector<uint16_t> classes_of_bytes() const {
    std::vector<uint16_t> classes(kByteBins);
    for (uint32_t label = 0; label < kByteBins; ++label) {
      const std::optional<uint32_t> id = rules_.class_under(label);
      if (id >= kByteBins) return {};
      classes[label] = static_cast<uint16_t>(id.value_or(KeptLabels::kVoid));
    }
    return classes;
  }

  std::shared_ptr<PageRuns> runs_of(OverlayReader& labels, size_t label_bytes, uint32_t page,
                                    const ViewSpec& view) {
    auto runs = std::make_shared<PageRuns>();
    uint32_t first = 0;
    const uint64_t most_runs = std::min(runs_listed_ + kMostRunsInPage, kMostRuns);
    const auto take_run = [&](size_t start, size_t count, uint32_t label) {
      add_run(*runs, first + static_cast<uint32_t>(start), static_cast<uint32_t>(count), label);
    };
    for (uint32_t row = 0; row < view.height; ++row) {
      labels.read({.page = page, .row = row, .columns = view.width}, [&](const OverlayReader::Piece& piece) {
        for_each_run(piece, label_bytes, take_run);
        first += piece.pixels;
      });
      if (runs_listed_ > most_runs) return nullptr;
    }
    return runs;
  }

  void add_run(PageRuns& runs, uint32_t first, uint32_t count, uint32_t label) {
    ++runs_listed_;
    const std::optional<uint32_t> id = rules_.class_under(label);
    if (!id) return;
    if (rules_.is_foreground(*id)) runs.foreground.add(first, count);
    if (!by_class_) return;
    const auto [list, is_new] = runs.classes.try_emplace(*id);
    list->second.add(first, count);
    if (is_new) ids_.insert(*id);
    if (label >= kFirstColorLabel) check_colors(ids_.size());
  }

  void add_counting(ClassSpec spec, GpuTally& tally, GpuStep& step) const {
    TeamCounts teams{};
    teams[kCountedView] = spec.shares() * spec.rows.view.planes;
    if (info.format.is_float()) {
      teams[kSummedView] = teams[kCountedView];
      spec.rows.first_sum_share = std::exchange(tally.sum_shares, tally.sum_shares + spec.shares());
    } else if (spec.has_labels || spec.rows.view.has_marks) {
      tally.sum_shares = 1;
    }
    tally.pixels += spec.pixels;
    step.specs.add(spec, teams);
  }

  const std::unique_ptr<GpuPlan> image_;
  const bool by_class_;
  const ClassRules rules_;
  // If the device decodes the labels:
  std::unique_ptr<GpuPlan> mask_;
  uint32_t mask_payload_ = 0;
  // If not:
  uint64_t runs_listed_ = 0;
  std::set<uint32_t> ids_;
};

}  // namespace

std::unique_ptr<GpuPlan> plan_pair(std::unique_ptr<GpuPlan> image, const ItemDecoder& decoder,
                                   const Format& mask_format, const ByteSource& mask) {
  const size_t pages = pages_in(*image);
  if (pages != decoder.info().pages) return nullptr;
  auto pair = std::make_unique<PairPlan>(std::move(image), decoder);
  const bool are_kept =
      pages == 1 && decoder.mask().has_plain_bytes() && pair->keep_labels(decoder.mask(), mask_format, mask);
  if (!are_kept && !pair->list_runs(*decoder.labels_by_rows())) return nullptr;
  pair->warnings = decoder.warnings();
  return pair;
}

}  // namespace histo
