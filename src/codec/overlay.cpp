#include "codec/overlay.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

#include "codec/patch.hpp"
#include "core/error.hpp"

namespace histo {
namespace {

// For an overlay that is kept whole, of which each thread has at most one of a kind.
constexpr uint64_t kMostWholeBytes = uint64_t{64} << 20;

// So many that no block is decoded twice while the pixels beneath go by.
Amount pixels_to_keep(const Blocks& blocks, Size page, Size tile) {
  const Size block = blocks.largest;
  if (tile.width != 0 && tile == blocks.tile) return Amount{1} * block.width * block.height;
  const Amount rows = tile.height == 0 ? block.height : tile.height + Amount{2} * block.height;
  return std::min<Amount>(rows, page.height) * page.width;
}

}  // namespace

class Overlay::Reader : public OverlayReader {
 public:
  explicit Reader(const Overlay& overlay)
      : overlay_(overlay),
        decoder_(*overlay.decoder_),
        filler_(decoder_.info().format),
        last_(overlay.whole_.get()) {}

  bool is_blank(const Region& region) override {
    const Region own = on_own_page(region);
    return !overlay_.whole_ && covers(own) && blocks().is_blank(own);
  }

 private:
  using Kept = std::map<std::array<uint32_t, 3>, Patch>;  // by page, row and column

  Piece first_piece(const Region& run) override try {
    const Region own = on_own_page(run);
    if (last_ == nullptr || !last_->holds(own)) {
      if (!covers(own)) return {run.columns};
      const Size size = decoder_.size_of(own.page);
      if (own.row >= size.height || own.column >= size.width)
        throw FileError("a pixel lies outside the image");
      last_ = &patch_at(own);
    }
    return last_->read(own, copies_);
  } catch (const FileError& error) {
    throw FileError(overlay_.blame_(error.what()));
  }

  Region on_own_page(Region region) const {
    if (!overlay_.beneath_.pages.empty()) region.page = overlay_.beneath_.pages[region.page];
    return region;
  }

  bool covers(const Region& region) const {
    return region.page < decoder_.info().pages && decoder_.size_of(region.page).width != 0;
  }

  // Made on first need, by when the thread has its memory.
  BlockReader& blocks() {
    if (!blocks_) blocks_ = decoder_.read_blocks(filler_);
    return *blocks_;
  }

  const Patch& patch_at(const Region& run) {
    const Region block = blocks().block_at(run);
    const Kept::key_type corner{block.page, block.row, block.column};
    if (const auto found = kept_.find(corner); found != kept_.end()) return found->second;

    kept_pixels_ += uint64_t{block.rows} * block.columns;
    Kept::node_type spare;
    for (; kept_pixels_ > overlay_.kept_pixels_ && !oldest_first_.empty(); oldest_first_.pop_front()) {
      spare = kept_.extract(oldest_first_.front());
      kept_pixels_ -= spare.mapped().pixels();
    }
    if (spare) spare.key() = corner;
    oldest_first_.push_back(spare ? kept_.insert(std::move(spare)).position
                                  : kept_.try_emplace(corner, decoder_.info()).first);
    Patch& patch = oldest_first_.back()->second;
    patch.reset({&block, 1}, UINT64_MAX);
    filler_.fill(patch, [&] { blocks_->decode(block); });
    return patch;
  }

  const Overlay& overlay_;
  Decoder& decoder_;
  Patch::Filler filler_;
  std::unique_ptr<BlockReader> blocks_;
  Kept kept_;
  std::deque<Kept::iterator> oldest_first_;
  uint64_t kept_pixels_ = 0;
  const Patch* last_;
  Patch::Copies copies_;
};

Overlay::Overlay(std::shared_ptr<Decoder> decoder, Beneath beneath, Blame blame, const Limits& limits)
    : decoder_(std::move(decoder)), beneath_(std::move(beneath)), blame_(std::move(blame)) {
  const uint64_t most_memory = std::min(kMostWholeBytes, limits.image_memory);
  try {
    const std::optional<Blocks> blocks = decoder_->blocks();
    if (!blocks || !plan_to_stream(*blocks, most_memory)) decode_whole(most_memory, limits);
  } catch (const FileError& error) {
    throw FileError(blame_(error.what()));
  }
}

Overlay::~Overlay() = default;

std::unique_ptr<OverlayReader> Overlay::read() const { return std::make_unique<Reader>(*this); }

std::unique_ptr<Overlay> Overlay::by_rows(const Limits& limits) const {
  return std::make_unique<Overlay>(decoder_, Beneath{.pages = beneath_.pages}, blame_, limits);
}

bool Overlay::plan_to_stream(const Blocks& blocks, uint64_t most_memory) {
  const std::vector<uint32_t>& pages = beneath_.pages;
  if (!beneath_.is_top_down || std::set(pages.begin(), pages.end()).size() < pages.size()) return false;
  if (blocks.are_sequential && beneath_.has_channels_as_pages) return false;

  Amount pixels = 0;
  Amount kept = 0;
  for (uint32_t page = 0; page < decoder_->info().pages; ++page) {
    const Size size = decoder_->size_of(page);
    pixels += Amount{1} * size.width * size.height;
    kept = std::max(kept, pixels_to_keep(blocks, size, beneath_.tile));
  }
  const auto pixel_bytes = static_cast<Amount>(Patch::bytes_for_pixel(decoder_->info()));
  const Amount memory = blocks.reader_memory + kept * pixel_bytes;
  if (memory > beneath_.spare_memory) return false;
  // Each part would decode much that lies outside it. One thread then takes them all, unless the overlay is
  // small.
  const Amount block_rows = std::min(kept, Amount{1} * blocks.largest.height * decoder_->info().width);
  const bool is_hard_to_enter =
      blocks.are_sequential || block_rows * static_cast<Amount>(beneath_.parts) > pixels / 2;
  const bool joins_parts = is_hard_to_enter && beneath_.parts > 1;
  if (joins_parts && pixels * pixel_bytes <= static_cast<Amount>(most_memory)) return false;

  kept_pixels_ = static_cast<uint64_t>(kept);
  reader_memory_ = memory;
  is_sequential_ = joins_parts;
  return true;
}

void Overlay::decode_whole(uint64_t most_memory, const Limits& limits) {
  const ImageInfo& info = decoder_->info();
  check_memory(Amount{Patch::kBytesForArea + sizeof(Region)} * info.pages, limits, "listing its pages");
  std::vector<Region> pages;
  for (uint32_t page = 0; page < info.pages; ++page) {
    const Size size = decoder_->size_of(page);
    pages.push_back({.page = page, .rows = size.height, .columns = size.width});
  }
  whole_ = std::make_unique<Patch>(info);
  whole_->reset(pages, most_memory);
  Patch::Filler filler(info.format);
  filler.fill(*whole_, [&] {
    for (size_t part = 0; part < decoder_->parts(); ++part) decoder_->decode(part, filler);
  });
}

}  // namespace histo
