#include "tests/support/tiff_maker.hpp"

#include <sys/mman.h>
#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>

#include "core/even_bins.hpp"
#include "core/host_device.hpp"

namespace histo::test {
namespace {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

void require(bool worked) {
  if (!worked) throw std::runtime_error("libtiff has failed");
}

// The strips or tiles of a page.
struct Grid {
  explicit Grid(const TiffRecipe& recipe)
      : format(PixelFormat::bands(recipe.is_planar ? 1 : recipe.channels, recipe.type)),
        width(recipe.tile_width != 0 ? recipe.tile_width : recipe.width),
        across(divide_up(recipe.width, width)),
        in_plane(across * divide_up(recipe.height, recipe.block_height)),
        count(in_plane * (recipe.is_planar ? recipe.channels : 1)) {}

  uint32_t rows_of(const TiffRecipe& recipe, uint32_t block) const {
    return std::min(recipe.block_height, recipe.height - block % in_plane / across * recipe.block_height);
  }

  PixelFormat format;
  uint32_t width, across, in_plane, count;
};

File block_of(const TiffRecipe& recipe, const Grid& grid, uint32_t rows, uint32_t seed) {
  const size_t row_bytes = grid.width * grid.format.pixel_bytes();
  File bytes = make_bytes(recipe.content, rows * row_bytes, row_bytes, grid.format.pixel_bytes(), seed);
  for (size_t at = 0; recipe.type == SampleType::f32 && at < bytes.size(); at += sizeof(float)) {
    constexpr std::array kSpecial{0.0F, -0.0F, NAN, INFINITY, -INFINITY, -9999.0F, 3e38F, 2e-38F};
    const float plain = (static_cast<float>(bytes[at]) - 100) / 7 + static_cast<float>(bytes[at + 1]) / 4096;
    const float value = bytes[at] < (recipe.seed % 2 == 0 ? 6 : 8) ? kSpecial[bytes[at]] : plain;
    std::memcpy(&bytes[at], &value, sizeof value);
    // Some releases of libtiff write these with their bytes reversed, which a palindrome survives.
    if (recipe.is_big_endian && recipe.predictor == PREDICTOR_FLOATINGPOINT) {
      if (value == 0) bytes[at + 3] = 0;  // that of -0 would be subnormal
      bytes[at] = bytes[at + 3];
      bytes[at + 1] = bytes[at + 2];
    }
  }
  const size_t sample_bytes = grid.format.sample_bytes();
  for (size_t at = 0; recipe.has_zeros && at < bytes.size(); at += sample_bytes) {
    if (bytes[at] % 4 == 0) std::fill_n(&bytes[at], sample_bytes, 0);
  }
  return bytes;
}

void set_tags(TIFF* tiff, const TiffRecipe& recipe, const Grid& grid) {
  const bool is_signed = recipe.type == SampleType::i8 || recipe.type == SampleType::i16;
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, recipe.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, recipe.height);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, recipe.channels);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * grid.format.sample_bytes()));
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
               grid.format.is_float() ? SAMPLEFORMAT_IEEEFP
               : is_signed            ? SAMPLEFORMAT_INT
                                      : SAMPLEFORMAT_UINT);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, recipe.photometric);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, recipe.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, recipe.compression);
  if (recipe.predictor != PREDICTOR_NONE) TIFFSetField(tiff, TIFFTAG_PREDICTOR, recipe.predictor);
  if (recipe.compression == COMPRESSION_ADOBE_DEFLATE)
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1 + recipe.seed % 9);
  if (recipe.tile_width != 0) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, recipe.tile_width);
  TIFFSetField(tiff, recipe.tile_width != 0 ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, recipe.block_height);
  if (recipe.photometric == PHOTOMETRIC_PALETTE) {
    const File map = make_bytes(Content::noise, 3 * 512, 1, 1, recipe.seed);
    TIFFSetField(tiff, TIFFTAG_COLORMAP, map.data(), &map[512], &map[1024]);
  }
  if (!recipe.description.empty()) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, recipe.description.c_str());
  const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (recipe.has_alpha) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  if (recipe.nodata.empty()) return;
  static std::array<char, 7> name{"NoData"};
  static const TIFFFieldInfo kNodata{TIFFTAG_GDAL_NODATA, -1, -1, TIFF_ASCII,
                                     FIELD_CUSTOM,        1,  0,  name.data()};
  TIFFMergeFieldInfo(tiff, &kNodata, 1);
  TIFFSetField(tiff, TIFFTAG_GDAL_NODATA, recipe.nodata.c_str());
}

double sample_at(const uint8_t* at, SampleType type) {
  const auto as = [at](auto value) {
    std::memcpy(&value, at, sizeof value);
    return static_cast<double>(value);
  };
  if (type == SampleType::f32) return as(float{});
  if (type == SampleType::u8 || type == SampleType::i8)
    return type == SampleType::u8 ? as(uint8_t{}) : as(int8_t{});
  return type == SampleType::u16 ? as(uint16_t{}) : as(int16_t{});
}

ChannelCounts counts_of(std::vector<double> values, const TiffRecipe& recipe, const CountOptions& options) {
  const auto format = PixelFormat::bands(1, recipe.type);
  std::vector<long double> left_out = options.ignore;
  if (!recipe.nodata.empty() && !options.keep_nodata) left_out.push_back(std::stod(recipe.nodata));
  ChannelCounts counts;
  counts.ignored = std::erase_if(values, [&](double value) {
    return !std::isfinite(value) || std::ranges::count(left_out, value) != 0;
  });
  const auto histogram_of = [&](auto key_of) {
    std::map<uint32_t, uint64_t> bins;
    for (const double value : values) ++bins[key_of(value)];
    Histogram histogram;
    for (const auto& [key, count] : bins) histogram.push_back({key, count});
    return histogram;
  };
  counts.histogram = histogram_of(
      [&](double value) { return format.is_wide() ? sketch_key(value) : *format.bin_of(value); });
  if (!format.is_wide()) return counts;
  for (const double value : values) counts.moments.merge({1, value, value, value, 0});
  if (const auto bins = EvenBins::requested(format, options)) {
    counts.in_range = histogram_of([&](double value) { return bins->slot_of(value); });
  }
  return counts;
}

void write_validity(TIFF* tiff, const TiffRecipe& recipe, uint32_t page, bool is_internal) {
  if (is_internal) TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_MASK);
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, recipe.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, recipe.height);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, recipe.validity_bands);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 1);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, is_internal ? PHOTOMETRIC_MASK : PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, recipe.height);
  const size_t row_bytes = divide_up(recipe.width * recipe.validity_bands, 8U);
  File bits = make_bytes(Content::patches, row_bytes * recipe.height, row_bytes, 1, recipe.seed + page + 1);
  // Long runs too, or a resize would leave nothing valid.
  for (uint8_t& byte : bits) byte = byte % 4 == 0 ? byte : byte % 8 == 1 ? 0 : 0xFF;
  require(TIFFWriteEncodedStrip(tiff, 0, bits.data(), static_cast<tmsize_t>(bits.size())) > 0);
  require(TIFFWriteDirectory(tiff) == 1);
}

template <typename WritePage>
File tiff_of(const TiffRecipe& recipe, WritePage write_page) {
  TIFFSetWarningHandler(nullptr);
  const int descriptor = memfd_create("tiff", 0);
  const Tiff tiff(TIFFFdOpen(descriptor, "made", recipe.is_big_endian ? "wb" : "wl"), TIFFClose);
  for (uint32_t page = 0; page < recipe.pages; ++page) write_page(tiff.get(), page);
  File file(lseek(descriptor, 0, SEEK_END));
  require(pread(descriptor, file.data(), file.size(), 0) == static_cast<ssize_t>(file.size()));
  return file;
}

}  // namespace

TiffRecipe TiffRecipe::random(std::mt19937& random, uint32_t longest_side) {
  constexpr std::array kTypes{SampleType::u8,  SampleType::u8,  SampleType::i8, SampleType::u16,
                              SampleType::u16, SampleType::i16, SampleType::f32};
  TiffRecipe recipe{.width = 1 + below(random, longest_side),
                    .height = 1 + below(random, longest_side),
                    .pages = below(random, 8) == 0 ? 3U : 1U,
                    .channels = std::array<uint16_t, 6>{1, 1, 2, 3, 3, 5}[below(random, 6)],
                    .type = kTypes[below(random, kTypes.size())],
                    .compression = std::array<uint16_t, 3>{COMPRESSION_NONE, COMPRESSION_LZW,
                                                           COMPRESSION_ADOBE_DEFLATE}[below(random, 3)],
                    .is_planar = below(random, 3) == 0,
                    .is_big_endian = below(random, 2) == 0,
                    .tile_width = 16 * below(random, 2) * (1 + below(random, 4)),
                    .content = static_cast<Content>(below(random, 5)),
                    .seed = static_cast<uint32_t>(random())};
  const bool is_float = recipe.type == SampleType::f32;
  recipe.block_height =
      recipe.tile_width != 0 ? 16 * (1 + below(random, 4)) : 1 + below(random, recipe.height + 4);
  if (recipe.channels == 3) recipe.photometric = PHOTOMETRIC_RGB;
  if (is_float) recipe.channels = std::min<uint16_t>(recipe.channels, 3);
  if (recipe.compression != COMPRESSION_NONE) recipe.predictor = 1 + below(random, is_float ? 3 : 2);
  if (below(random, 3) == 0) recipe.nodata = is_float ? "-9999" : "37";
  return recipe;
}

File make_tiff(const TiffRecipe& recipe) {
  const Grid grid(recipe);
  return tiff_of(recipe, [&](TIFF* tiff, uint32_t page) {
    set_tags(tiff, recipe, grid);
    for (uint32_t block = 0; block < grid.count; ++block) {
      const uint32_t rows = recipe.tile_width != 0 ? recipe.block_height : grid.rows_of(recipe, block);
      File bytes = block_of(recipe, grid, rows, recipe.seed + page + block / 2);
      const auto write = recipe.tile_width != 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
      require(write(tiff, block, bytes.data(), static_cast<tmsize_t>(bytes.size())) > 0);
    }
    require(TIFFWriteDirectory(tiff) == 1);
    if (recipe.validity_bands != 0) write_validity(tiff, recipe, page, true);
  });
}

File make_msk(const TiffRecipe& recipe) {
  return tiff_of(recipe, [&](TIFF* tiff, uint32_t page) { write_validity(tiff, recipe, page, false); });
}

ImageCounts counts_by_libtiff(Bytes file, const TiffRecipe& recipe, const CountOptions& options) {
  const Grid grid(recipe);
  const int descriptor = memfd_create("tiff", 0);
  require(pwrite(descriptor, file.data(), file.size(), 0) == static_cast<ssize_t>(file.size()));
  const Tiff tiff(TIFFFdOpen(descriptor, "made", "rc"), TIFFClose);
  std::vector<std::vector<double>> channels(recipe.channels);
  File bytes(size_t{grid.width} * recipe.block_height * grid.format.pixel_bytes());
  do {
    for (uint32_t block = 0; block < grid.count; ++block) {
      const auto read = recipe.tile_width != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      require(read(tiff.get(), block, bytes.data(), -1) > 0);
      const uint32_t columns = std::min(grid.width, recipe.width - block % grid.across * grid.width);
      for (size_t i = 0; i < size_t{grid.rows_of(recipe, block)} * grid.width * grid.format.channels; ++i) {
        if (i / grid.format.channels % grid.width >= columns) continue;
        channels[block / grid.in_plane + i % grid.format.channels].push_back(
            sample_at(&bytes[i * grid.format.sample_bytes()], recipe.type));
      }
    }
  } while (TIFFReadDirectory(tiff.get()) == 1);
  ImageCounts counts;
  for (std::vector<double>& values : channels)
    counts.push_back(counts_of(std::move(values), recipe, options));
  return counts;
}

}  // namespace histo::test
