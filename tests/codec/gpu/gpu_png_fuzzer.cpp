// The input chooses a layout, and then is the filtered lines, which a whole file's checksums would shield
// from the fuzzer. The GPU's decoder must agree with the CPU's, and count only as libpng does.

#include <cstdlib>
#include <cstring>

#include "tests/support/decoders.hpp"
#include "tests/support/png_maker.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace histo::test;
  uint32_t seed = 0;
  if (size <= sizeof seed) return 0;
  std::memcpy(&seed, data, sizeof seed);
  std::mt19937 random(seed);
  PngRecipe recipe = PngRecipe::random(random, 40);
  File lines(data + sizeof seed, data + size);
  const size_t line_bytes = 1 + recipe.row_bytes();
  recipe.height = (lines.size() - 1) / line_bytes + 1;
  if (seed % 16 != 0) {
    lines.resize(recipe.height * line_bytes);
    for (size_t at = 0; at < lines.size(); at += line_bytes) lines[at] %= 5;
  }
  const File file = png_around(deflated(lines, {.level = 1}), recipe);
  const histo::CountOptions options{static_cast<histo::ColorMode>(size % 4)};
  const auto counts = counts_by_stages(file, options);
  if (counts && counts != counts_by_cpu(file, options)) std::abort();
  if (counts && options.color == histo::ColorMode::native && counts != counts_by_libpng(file)) std::abort();
  return 0;
}
