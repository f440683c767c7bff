#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "codec/decoder.hpp"
#include "codec/pnm/header.hpp"
#include "core/error.hpp"
#include "io/byte_reader.hpp"

namespace histo {
namespace {

using namespace std::string_view_literals;

template <typename Meaning>
struct Signature {
  size_t offset;
  std::string_view bytes;
  Meaning meaning;
};

constexpr auto kImages = std::to_array<Signature<FileKind>>({
    {0, "\xFF\xD8\xFF", FileKind::jpeg},
    {0, "\x89PNG\r\n\x1A\n", FileKind::png},
    {0, "II*\0"sv, FileKind::tiff},
    {0, "MM\0*"sv, FileKind::tiff},
    {0, "II+\0"sv, FileKind::tiff},
    {0, "MM\0+"sv, FileKind::tiff},
    {0, "GIF87a", FileKind::gif},
    {0, "GIF89a", FileKind::gif},
    {8, "WEBPVP8", FileKind::webp},
    {0, "\0\0\0\x0CjP  \r\n\x87\n"sv, FileKind::jpeg2000},
    {0, "\xFF\x4F\xFF\x51", FileKind::jpeg2000},
});

constexpr auto kUnreadImages = std::to_array<Signature<std::string_view>>({
    {4, "ftypavi", "AVIF"},
    {4, "ftyphei", "HEIC"},
    {4, "ftyphev", "HEIC"},
    {4, "ftypmif1", "HEIF"},
    {4, "ftypmsf1", "HEIF"},
    {0, "\0\0\0\x0CJXL "sv, "JPEG XL"},
    {0, "II\xBC\x01", "JPEG XR"},
    {0, "\x76\x2F\x31\x01", "OpenEXR"},
    {0, "8BPS\0"sv, "Photoshop"},
    {0, "gimp xcf ", "GIMP"},
    {0, "#?RADIANCE\n", "Radiance HDR"},
    {0, "#?RGBE\n", "Radiance HDR"},
    {0, "qoif\0"sv, "QOI"},
    {0, "DDS |\0"sv, "DDS"},
    {0, "\x59\xA6\x6A\x95", "Sun raster"},
    {0, "SIMPLE  =  ", "FITS"},
    {128, "DICM\x02\0"sv, "DICOM"},
    {0, "ZISRAWFILE\0"sv, "Zeiss CZI"},
    {0, "\xDA\xCE\xBE\x0A", "Nikon ND2"},
    {4, "ftypcrx ", "camera raw"},
    {0, "II*\0\x10\0\0\0CR\x02"sv, "camera raw"},
    {0, "IIRO\x08", "camera raw"},
    {0, "IIU\0\x18"sv, "camera raw"},
    {0, "FUJIFILMCCD-RAW", "camera raw"},
});

enum class Packing : uint8_t { archive, compressed };

constexpr auto kPackings = std::to_array<Signature<Packing>>({
    {257, "ustar", Packing::archive},
    {0, "PK\x03\x04", Packing::archive},
    {0, "PK\x05\x06", Packing::archive},
    {0, "\x1F\x8B\x08", Packing::compressed},
    {4, "1AY&SY", Packing::compressed},  // bzip2
    {0, "\xFD\x37zXZ\0"sv, Packing::compressed},
    {0, "\x28\xB5\x2F\xFD", Packing::compressed},  // zstd
    {0, "\x04\x22\x4D\x18", Packing::compressed},  // lz4
});

constexpr auto kImageExtensions = std::to_array<std::string_view>(
    {"jpg", "jpeg", "jpe", "jfif", "mpo", "png", "apng", "tif", "tiff", "btf", "gif", "bmp", "dib",
     "pbm", "pgm",  "ppm", "pnm",  "pam", "pfm", "webp", "jp2", "j2k",  "j2c", "jpc", "jpf", "jpx"});
// Some of these have no signature, or one that other files share.
constexpr auto kUnreadExtensions = std::to_array<std::string_view>(
    {"heic", "heif", "avif", "jxl", "jxr", "exr", "psd", "tga", "ico", "pcx", "sgi", "qoi", "dcm"});

template <typename Meaning, size_t kCount>
std::optional<Meaning> match(const std::array<Signature<Meaning>, kCount>& signatures,
                             std::string_view head) {
  for (const auto& [offset, bytes, meaning] : signatures) {
    if (offset <= head.size() && head.substr(offset).starts_with(bytes)) return meaning;
  }
  return std::nullopt;
}

// In lower case and without the dot; empty if there is none.
std::string extension_of(std::string_view name) {
  const size_t dot = name.find_last_of("./");
  if (dot == std::string_view::npos || name[dot] == '/') return {};
  std::string extension(name.substr(dot + 1));
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return extension;
}

bool is_among(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

bool is_text(Bytes bytes) {
  return std::ranges::all_of(bytes,
                             [](uint8_t byte) { return byte >= ' ' || (byte >= '\t' && byte <= '\r'); });
}

bool is_bmp(Bytes head) {
  constexpr std::array<uint32_t, 8> kHeaderSizes{12, 16, 40, 52, 56, 64, 108, 124};
  return head.size() >= 18 && as_text(head).starts_with("BM") &&
         std::ranges::count(kHeaderSizes, little_endian(head.subspan(14, 4))) > 0;
}

bool has_pnm_magic(std::string_view head) {
  return head.size() >= 3 && head[0] == 'P' && "1234567fF"sv.find(head[1]) != std::string_view::npos &&
         " \t\r\n#"sv.find(head[2]) != std::string_view::npos;
}

// A label such as "P1 10 20 30 40" starts like a PNM file, so the samples must fit the header too.
bool reads_as_pnm(Bytes head) {
  const MemorySource source(head);
  ByteReader reader(source, "PNM");
  const bool whole_file = head.size() < kSniffBytes;
  try {
    const PnmHeader header = read_pnm_header(reader);
    const double samples = 1.0 * header.width * header.height * header.channels;
    if (!header.is_text()) {
      const Bytes body = reader.take(reader.remaining());
      return !is_text(body) || (whole_file ? body.size() * 8.0 == samples * header.sample_bits()
                                           : body.size() * 8.0 <= samples * header.sample_bits());
    }
    double found = 0;
    for (; find_pnm_word(reader); ++found) read_pnm_sample(reader, header);
    return whole_file ? found == samples : found <= samples;
  } catch (const FileError&) {
    return false;
  }
}

// The oldest tar files have no signature, only a header's checksum.
bool has_tar_checksum(Bytes head) {
  constexpr size_t kField = 148;
  constexpr size_t kFieldBytes = 8;
  if (head.size() < kSniffBytes) return false;
  std::string_view field = as_text(head).substr(kField, kFieldBytes);
  while (field.starts_with(' ')) field.remove_prefix(1);
  uint32_t stored = 0;
  std::from_chars(field.data(), field.data() + field.size(), stored, 8);
  uint32_t sum = 0;
  for (size_t i = 0; i < kSniffBytes; ++i) sum += i - kField < kFieldBytes ? ' ' : head[i];
  return stored == sum && !is_text(head);
}

bool is_archive(Bytes head, std::string_view name) {
  const auto packing = match(kPackings, as_text(head));
  if (packing != Packing::compressed) return (packing && !is_text(head)) || has_tar_checksum(head);
  // The first bytes do not tell what was compressed, but "labels.csv.gz" does.
  const std::string outer = extension_of(name);
  if (outer.empty() || outer.starts_with('t')) return true;
  const std::string inner = extension_of(name.substr(0, name.rfind('.')));
  return inner.empty() || inner == "tar";
}

std::string why_no_image(Bytes head) {
  const std::string_view text = as_text(head);
  if (text.empty()) return "the file is empty";
  if (text.starts_with("version https://git-lfs")) return "not an image: a Git LFS pointer to one";
  if (!is_text(head)) return "not an image: its first bytes match no image format";
  return text.starts_with('<') ? "not an image: it holds HTML or XML" : "not an image: it holds text";
}

}  // namespace

FileKind sniff(Bytes head, std::string_view name) {
  head = head.first(std::min(head.size(), kSniffBytes));
  const std::string_view text = as_text(head);
  // A tar file starts with a member's name, which may be anything.
  const bool is_tar = match(kPackings, text) == Packing::archive && has_tar_checksum(head);
  const std::string extension = extension_of(name);
  if (extension == "ovr" || extension == "msk") return FileKind::other;  // GDAL's overviews and masks
  if (!is_tar) {
    if (const auto format = match(kUnreadImages, text)) {
      throw FileError(fmt::format("histo does not read {} images", *format));
    }
    if (const auto kind = match(kImages, text); kind && !is_text(head)) return *kind;
    if (is_bmp(head)) return FileKind::bmp;
  }
  const bool has_image_name = is_among(kImageExtensions, extension);
  if (!is_tar && has_pnm_magic(text) && (has_image_name || reads_as_pnm(head))) return FileKind::pnm;
  if (has_image_name) throw FileError(why_no_image(head));
  if (is_among(kUnreadExtensions, extension)) {
    throw FileError(fmt::format("histo does not read .{} images", extension));
  }
  return is_archive(head, name) ? FileKind::archive : FileKind::other;
}

}  // namespace histo
