#include <algorithm>
#include <unordered_map>

#include "core/error.hpp"
#include "core/samples.hpp"
#include "count/image_tables.hpp"

namespace histo {
namespace {

// Masks are flat, so a run of one colour costs one look-up.
class ColorTable : public ImageTable {
 public:
  void reset(const ImageInfo& /*image*/) override { counts_.clear(); }

  void add(Bytes pixels) override {
    constexpr size_t kStep = sizeof(uint32_t);
    for (size_t start = 0, end = 0; start < pixels.size(); start = end) {
      const auto color = load_sample<uint32_t>(&pixels[start]);
      for (end += kStep; end < pixels.size() && load_sample<uint32_t>(&pixels[end]) == color;) end += kStep;
      counts_[color] += (end - start) / kStep;
      check_colors(counts_.size() - 1);  // masked pixels come as black, which may be taken back
    }
  }

  ImageCounts take() override {
    ImageCounts counts(1);
    for (const auto& [color, count] : counts_) counts[0].histogram.push_back({color, count});
    std::ranges::sort(counts[0].histogram, {}, &Bin::key);
    return counts;
  }

 private:
  std::unordered_map<uint32_t, uint64_t> counts_;
};

}  // namespace

void check_colors(size_t colors) {
  constexpr size_t kMostColors = 4096;
  if (colors > kMostColors) {
    throw FileError("it has over 4,096 colours, so it is no colour-coded mask, or was saved with loss");
  }
}

std::unique_ptr<ImageTable> make_color_table() { return std::make_unique<ColorTable>(); }

}  // namespace histo
