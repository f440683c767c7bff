#include "tests/support/png_maker.hpp"

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <stdexcept>

namespace histo::test {
namespace {

uint32_t samples_of(uint8_t color_type) { return std::array{1, 0, 3, 1, 2, 0, 4}[color_type]; }

void append_number(File& file, uint32_t number) {
  for (int shift = 24; shift >= 0; shift -= 8) file.push_back(number >> shift);
}

void append_chunk(File& file, std::string_view type, Bytes data) {
  append_number(file, data.size());
  const size_t start = file.size();
  file.insert(file.end(), type.begin(), type.end());
  file.insert(file.end(), data.begin(), data.end());
  append_number(file, crc32(0, &file[start], file.size() - start));
}

int predicted(int filter, int left, int up, int corner) {
  const auto distance = [&](int value) { return std::abs(left + up - corner - value); };
  const std::array neighbours{left, up, corner};
  const int nearest = *std::ranges::min_element(neighbours, {}, distance);
  return std::array{0, left, up, (left + up) / 2, nearest}[filter];
}

File filtered(const File& rows, const PngRecipe& recipe, size_t step) {
  std::minstd_rand random(recipe.seed + 1);
  const size_t pitch = recipe.row_bytes();
  File lines;
  for (size_t y = 0; y < recipe.height; ++y) {
    const int filter =
        recipe.filter == PngRecipe::kAnyFilter ? static_cast<int>(random() % 5) : recipe.filter;
    lines.push_back(filter);
    for (size_t x = 0, at = y * pitch; x < pitch; ++x, ++at) {
      lines.push_back(rows[at] - predicted(filter, x >= step ? rows[at - step] : 0,
                                           y > 0 ? rows[at - pitch] : 0,
                                           x >= step && y > 0 ? rows[at - pitch - step] : 0));
    }
  }
  return lines;
}

struct Reader {
  explicit Reader(Bytes file) : rest(file) {
    png_set_read_fn(png, this, [](png_structp self, png_bytep into, size_t bytes) {
      Bytes& left = static_cast<Reader*>(png_get_io_ptr(self))->rest;
      if (bytes > left.size()) throw std::runtime_error("cut short");
      std::copy_n(left.data(), bytes, into);
      left = left.subspan(bytes);
    });
  }
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

  static void refuse(png_structp /*png*/, const char* message) { throw std::runtime_error(message); }

  Bytes rest;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, refuse, refuse);
  png_infop info = png_create_info_struct(png);
};

}  // namespace

PngRecipe PngRecipe::random(std::mt19937& random, uint32_t longest_side) {
  constexpr std::pair<uint8_t, uint8_t> kLayouts[] = {{0, 1}, {0, 2},  {0, 4},  {0, 8}, {0, 16},
                                                      {2, 8}, {2, 16}, {3, 1},  {3, 2}, {3, 4},
                                                      {3, 8}, {4, 8},  {4, 16}, {6, 8}, {6, 16}};
  const auto [color_type, bits] = kLayouts[below(random, std::size(kLayouts))];
  PngRecipe recipe{.width = 1 + below(random, longest_side),
                   .height = 1 + below(random, longest_side),
                   .color_type = color_type,
                   .bits = bits,
                   .colors = bits == 8 ? 1 + below(random, 256) : 1U << bits,
                   .has_transparency = below(random, 2) == 0,
                   .filter = static_cast<int>(below(random, 6)) - 1,
                   .chunk_bytes = size_t{1} << below(random, 17),
                   .content = static_cast<Content>(below(random, 5)),
                   .seed = static_cast<uint32_t>(random())};
  recipe.deflate = DeflateRecipe::random(random, recipe.row_bytes() * recipe.height);
  return recipe;
}

size_t PngRecipe::row_bytes() const { return (size_t{width} * samples_of(color_type) * bits + 7) / 8; }

File make_png(const PngRecipe& recipe) {
  const size_t step = std::max<size_t>(samples_of(recipe.color_type) * recipe.bits / 8, 1);
  File rows =
      make_bytes(recipe.content, recipe.row_bytes() * recipe.height, recipe.row_bytes(), step, recipe.seed);
  if (recipe.color_type == PNG_COLOR_TYPE_PALETTE && recipe.bits == 8) {
    for (uint8_t& index : rows) index %= recipe.colors;
  }
  return png_around(deflated(filtered(rows, recipe, step), recipe.deflate), recipe);
}

File png_around(Bytes stream, const PngRecipe& recipe) {
  File file{0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
  File header;
  append_number(header, recipe.width);
  append_number(header, recipe.height);
  header.insert(header.end(), {recipe.bits, recipe.color_type, 0, 0, 0});
  append_chunk(file, "IHDR", header);
  if (recipe.color_type == PNG_COLOR_TYPE_PALETTE) {
    append_chunk(file, "PLTE", make_bytes(Content::noise, 3 * recipe.colors, 1, 1, recipe.seed));
    if (recipe.has_transparency)
      append_chunk(file, "tRNS", make_bytes(Content::noise, (recipe.colors + 1) / 2, 1, 1, 7));
  }
  for (size_t at = 0; at < stream.size(); at += recipe.chunk_bytes) {
    append_chunk(file, "IDAT", stream.subspan(at, std::min(recipe.chunk_bytes, stream.size() - at)));
    if (at == 0 && recipe.seed % 8 == 1 && recipe.chunk_bytes < stream.size()) append_chunk(file, "IDAT", {});
  }
  append_chunk(file, "IEND", {});
  return file;
}

std::optional<ImageCounts> counts_by_libpng(Bytes file) try {
  Reader reader(file);
  png_read_png(reader.png, reader.info, PNG_TRANSFORM_EXPAND, nullptr);
  const bool is_deep = png_get_bit_depth(reader.png, reader.info) == 16;
  const auto format = PixelFormat::bands(png_get_channels(reader.png, reader.info),
                                         is_deep ? SampleType::u16 : SampleType::u8);
  std::vector<uint32_t> table(size_t{format.bins()} * format.channels);
  const size_t samples = size_t{png_get_image_width(reader.png, reader.info)} * format.channels;
  for (const uint8_t* row :
       std::span(png_get_rows(reader.png, reader.info), png_get_image_height(reader.png, reader.info))) {
    for (size_t i = 0; i < samples; ++i) {
      ++table[i % format.channels * format.bins() + (is_deep ? row[2 * i] << 8 | row[2 * i + 1] : row[i])];
    }
  }
  return from_dense(format, table);
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace histo::test
