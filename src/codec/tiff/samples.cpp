#include "codec/tiff/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/error.hpp"

namespace histo {
namespace {

SampleType sample_type(uint16_t sample_format, uint16_t bits) {
  if (sample_format == SAMPLEFORMAT_UINT || sample_format == SAMPLEFORMAT_VOID) {
    if (bits >= 1 && bits <= 16) return bits <= 8 ? SampleType::u8 : SampleType::u16;
    if (bits == 32 || bits == 64) return bits == 32 ? SampleType::u32 : SampleType::u64;
    throw FileError(fmt::format("histo does not read TIFFs of {}-bit integers", bits));
  }
  if (sample_format == SAMPLEFORMAT_INT) {
    if (bits == 8 || bits == 16) return bits == 8 ? SampleType::i8 : SampleType::i16;
    if (bits == 32 || bits == 64) return bits == 32 ? SampleType::i32 : SampleType::i64;
    throw FileError(fmt::format("histo does not read TIFFs of {}-bit signed integers", bits));
  }
  if (sample_format != SAMPLEFORMAT_IEEEFP) throw FileError("histo does not read TIFFs of complex numbers");
  if (bits == 16) return SampleType::f16;
  if (bits == 32 || bits == 64) return bits == 32 ? SampleType::f32 : SampleType::f64;
  throw FileError(fmt::format("histo does not read TIFFs of {}-bit floats", bits));
}

uint16_t photometric_of(const TiffFile& file) {
  const auto compression = file.field<uint16_t>(TIFFTAG_COMPRESSION);
  const bool is_fax = compression >= COMPRESSION_CCITTRLE && compression <= COMPRESSION_CCITTFAX4;
  const auto photometric =
      file.field<uint16_t>(TIFFTAG_PHOTOMETRIC, is_fax ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK);
  if (photometric == PHOTOMETRIC_LOGL || photometric == PHOTOMETRIC_LOGLUV) {
    throw FileError("histo does not read LogLuv TIFFs");
  }
  if (photometric != PHOTOMETRIC_YCBCR) return photometric;
  if (is_ycbcr_jpeg(file)) return PHOTOMETRIC_RGB;
  uint16_t across = 1;
  uint16_t down = 1;
  TIFFGetFieldDefaulted(file.get(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  if (across * down != 1) throw FileError("histo reads subsampled YCbCr TIFFs only if they are JPEG-coded");
  return photometric;
}

ColorModel color_model(const TiffFile& file, uint16_t photometric, uint16_t channels) {
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const bool has_alpha =
      extras == 1 && (kinds[0] == EXTRASAMPLE_ASSOCALPHA || kinds[0] == EXTRASAMPLE_UNASSALPHA);
  const int colors = channels - (has_alpha ? 1 : 0);
  if (photometric <= PHOTOMETRIC_MINISBLACK && colors == 1)
    return has_alpha ? ColorModel::graya : ColorModel::gray;
  if (photometric == PHOTOMETRIC_RGB && colors == 3) return has_alpha ? ColorModel::rgba : ColorModel::rgb;
  const bool is_cmyk = photometric == PHOTOMETRIC_SEPARATED &&
                       file.field<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
  return is_cmyk && channels == 4 && !has_alpha ? ColorModel::cmyk : ColorModel::bands;
}

Palette read_palette(const TiffFile& file, uint16_t bits, std::string& warning) {
  const uint16_t* red = nullptr;
  const uint16_t* green = nullptr;
  const uint16_t* blue = nullptr;
  if (TIFFGetField(file.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0) return {};
  Palette palette(size_t{1} << bits);
  unsigned all_bits = 0;
  for (size_t i = 0; i < palette.size(); ++i) {
    palette[i] = {uint8_t(red[i] >> 8), uint8_t(green[i] >> 8), uint8_t(blue[i] >> 8), 255};
    all_bits |= red[i] | green[i] | blue[i];
  }
  if (all_bits > 0 && all_bits < 256)
    warning = "the colour map uses only its low bytes, so all of it is black";
  return palette;
}

// As a stored sample would hold it: "-3.4e38" is no float until it is rounded to one.
std::optional<long double> read_nodata(const TiffFile& file, SampleType type) {
  std::string text(file.text(TIFFTAG_GDAL_NODATA));
  std::erase_if(text, [](char letter) { return letter == '+' || static_cast<uint8_t>(letter) <= ' '; });
  if (text.empty()) return std::nullopt;
  std::ranges::replace(text, ',', '.');  // written under a locale with decimal commas
  const auto parse = [&](auto value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) {
      throw FileError("the TIFF's nodata value is not a number");
    }
    return value;
  };
  const long double value = parse(0.0L);
  if (type == SampleType::f64) return std::isfinite(static_cast<double>(value)) ? parse(0.0) : INFINITY;
  // The end of the range, written with six digits, is another float.
  constexpr long double kMostFloat = std::numeric_limits<float>::max();
  if (type == SampleType::f32 && std::abs(std::abs(value) / kMostFloat - 1) < 2e-6)
    return std::copysign(kMostFloat, value);
  return PixelFormat::bands(1, type).nearest_sample(value);
}

template <typename Value>
std::vector<uint8_t> bytes_of(Value value) {
  std::vector<uint8_t> bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

// GDAL leaves out blocks that are all nodata or, where there is no such value, all zero.
std::vector<uint8_t> filler_of(long double value, SampleType type, uint16_t bits) {
  if (value == 0) return {0};
  if (type == SampleType::f32) return bytes_of(static_cast<float>(value));
  if (type == SampleType::f64) return bytes_of(static_cast<double>(value));
  const bool is_signed =
      type == SampleType::i8 || type == SampleType::i16 || type == SampleType::i32 || type == SampleType::i64;
  const long double values = std::ldexp(1.0L, bits);
  const long double lowest = is_signed ? -values / 2 : 0;
  const bool fits = value == std::floor(value) && value >= lowest && value < lowest + values;
  if (type == SampleType::f16 || bits % 8 != 0 || !fits) return {};
  const auto pattern = static_cast<uint64_t>(value < 0 ? value + values : value);
  if (bits <= 16) return bits == 8 ? bytes_of(uint8_t(pattern)) : bytes_of(uint16_t(pattern));
  return bits == 32 ? bytes_of(uint32_t(pattern)) : bytes_of(pattern);
}

}  // namespace

bool is_ycbcr_jpeg(const TiffFile& file) {
  return file.field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
         file.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
         file.field<uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_SEPARATE;
}

TiffSamples read_tiff_samples(const TiffFile& file, bool keep_indices) {
  const auto bits = file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  const auto channels = file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const SampleType type = sample_type(file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT), bits);
  const bool is_narrow_unsigned = type == SampleType::u8 || type == SampleType::u16;
  const uint16_t photometric = photometric_of(file);

  TiffSamples samples;
  StoredPixels& stored = samples.stored;
  if (photometric == PHOTOMETRIC_PALETTE) {
    if (channels != 1 || !is_narrow_unsigned) {
      throw FileError("histo reads palette TIFFs only if a pixel is one unsigned index of up to 16 bits");
    }
    Palette palette = keep_indices ? Palette{} : read_palette(file, bits, samples.warning);
    stored = StoredPixels::indexed(std::move(palette), false, bits, keep_indices);
  } else {
    const ColorModel model = color_model(file, photometric, channels);
    stored =
        is_narrow_unsigned ? StoredPixels::packed(model, bits, keep_indices) : StoredPixels{.bits = bits};
    stored.format =
        model == ColorModel::bands ? PixelFormat::bands(channels, type) : PixelFormat::of(model, type);
    stored.invert_first_channel =
        photometric == PHOTOMETRIC_MINISWHITE && !keep_indices && !stored.format.is_float();
  }

  const auto nodata = read_nodata(file, type);
  samples.filler = filler_of(nodata.value_or(0), type, bits);
  if (!nodata || !std::isfinite(*nodata)) return samples;
  if (!stored.palette.empty()) {
    samples.warning = "the nodata value is a palette index, which only --color=index leaves out";
  } else if (!stored.invert_first_channel) {
    samples.nodata = *nodata * stored.scale;
  } else if (channels == 1 && is_narrow_unsigned) {
    samples.nodata = ((1U << bits) - 1 - *nodata) * stored.scale;
  } else {
    throw FileError("histo reads a min-is-white TIFF with a nodata value only if it is plain gray");
  }
  return samples;
}

}  // namespace histo
