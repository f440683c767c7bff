// Decodes the files named on stdin for test_damaged_files.py, in the ways most likely to expose a fault: from
// a buffer of the exact size and through reads, into the smallest room that a sink may give and a large one.
// Prints "counted DIGEST" or "failed REASON" for each, and stops at a broken promise.
// With a file as its argument, writes that image's pages to stdout instead, rebuilt from the pixels' places.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>

#include "codec/codecs.hpp"
#include "core/error.hpp"
#include "count/transform/canvas.hpp"

namespace histo {
namespace {

void require(bool promise_kept, const std::string& what) {
  if (promise_kept) return;
  std::cerr << "broken promise: " << what << '\n';
  std::abort();
}

class UnmappedSource : public MemorySource {
 public:
  using MemorySource::MemorySource;
  std::optional<Bytes> in_memory() const override { return std::nullopt; }
};

// Each room is filled with `dirt` first, so a pixel that is never written changes the digest.
class DigestSink : public PixelSink {
 public:
  DigestSink(size_t pixel_bytes, size_t room_bytes, uint8_t dirt)
      : pixel_bytes_(pixel_bytes), room_bytes_(room_bytes), dirt_(dirt) {}

  std::span<uint8_t> reserve(size_t min_bytes) override {
    room_ = std::vector<uint8_t>(std::max(min_bytes, room_bytes_), dirt_);
    return room_;
  }

  void commit(size_t bytes) override {
    require(bytes <= room_.size() && bytes % pixel_bytes_ == 0, "whole pixels within the room");
    for (size_t i = 0; i < bytes; ++i) digest = (digest ^ room_[i]) * 0x100000001B3;
    pixels += bytes / pixel_bytes_;
  }

  void write_masked(Bytes masked, Bytes valid) override {
    constexpr uint8_t kLeftOut = 0x5A;
    std::vector<uint8_t> marked(masked.begin(), masked.end());
    const size_t sample_bytes = masked.size() / valid.size();
    for (size_t i = 0; i < marked.size(); ++i) marked[i] ^= valid[i / sample_bytes] == 0 ? kLeftOut : 0;
    write(marked, pixel_bytes_);
  }

  uint64_t digest = 1;
  uint64_t pixels = 0;

 private:
  size_t pixel_bytes_;
  size_t room_bytes_;
  uint8_t dirt_;
  std::vector<uint8_t> room_;
};

std::string verdict(const ByteSource& source, const Format& format, size_t room_bytes, uint8_t dirt) {
  // Low, so that a damaged header cannot make the test slow.
  const Codecs codecs({}, {.image_memory = 64 << 20, .pixels = 1 << 20, .bands = 64}, nullptr);
  try {
    const auto decoder = codecs.open(format, source, {});
    const ImageInfo& info = decoder->info();
    DigestSink sink(info.format.pixel_bytes(), room_bytes, dirt);
    uint64_t promised = 0;
    for (size_t part = 0; part < decoder->parts(); ++part) {
      decoder->decode(part, sink);
      promised += decoder->pixels_in(part);
      require(sink.pixels == promised, "every pixel of a part");
    }
    require(info.pages > 1 || promised == uint64_t{info.width} * info.height, "every pixel of the image");
    return "counted " + std::to_string(sink.digest);
  } catch (const FileError& error) {
    return std::string("failed ") + error.what();
  }
}

std::vector<uint8_t> bytes_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
  bytes.shrink_to_fit();
  return bytes;
}

// Pages of one size, one below another.
class PageCanvas : public Canvas {
 public:
  PageCanvas(const ImageInfo& info, uint8_t* pixels)
      : Canvas(info.format, pixels, info.width * info.format.pixel_bytes()), height_(info.height) {}

  void place(const Region& region) override {
    Region below = region;
    below.row += region.page * height_;
    Canvas::place(below);
  }

 private:
  uint32_t height_;
};

void rebuild(const std::string& path) {
  const std::vector<uint8_t> bytes = bytes_of(path);
  const MemorySource source(bytes);
  const Codecs codecs({}, {}, nullptr);
  const auto decoder = codecs.open(*sniff(bytes, path).format, source, {});
  const ImageInfo& info = decoder->info();
  std::string pixels(info.format.pixel_bytes() * info.width * info.height * info.pages, '?');
  PageCanvas canvas(info, reinterpret_cast<uint8_t*>(pixels.data()));
  for (size_t part = decoder->parts(); part-- > 0;) decoder->decode(part, canvas);
  std::cout << pixels;
}

std::string judge(const std::string& path) {
  const std::vector<uint8_t> bytes = bytes_of(path);
  try {
    const FileType type = sniff(bytes, path);
    require(type.is_image(), "an image name is counted or fails");
    std::string in_memory = verdict(MemorySource(bytes), *type.format, 1, 0x00);
    const std::string through_reads = verdict(UnmappedSource(bytes), *type.format, 10007, 0xFF);
    require(in_memory == through_reads, path + ": one verdict, not " + in_memory + " and " + through_reads);
    return in_memory;
  } catch (const FileError& error) {
    return std::string("failed ") + error.what();
  }
}

}  // namespace
}  // namespace histo

int main(int count,
         char** arguments) {  // NOLINT(bugprone-exception-escape): any other exception is a finding
  if (count > 1) {
    histo::rebuild(arguments[1]);
    return 0;
  }
  for (std::string path; std::getline(std::cin, path);) {
    std::string line = histo::judge(path);
    std::erase(line, '\n');
    std::cout << line << std::endl;
  }
}
