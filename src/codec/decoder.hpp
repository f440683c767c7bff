#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/count_options.hpp"
#include "core/image_info.hpp"
#include "core/pixel_sink.hpp"
#include "core/run_options.hpp"
#include "io/byte_source.hpp"

namespace histo {

enum class FileKind : uint8_t { jpeg, png, tiff, gif, bmp, pnm, webp, jpeg2000, archive, other };

constexpr size_t kSniffBytes = 512;

// Decides by a file's first kSniffBytes (all of a shorter file). The name only tells a damaged image from
// a file that is none. Throws FileError for an image that histo cannot read.
FileKind sniff(Bytes head, std::string_view name);

// An image whose header has been read. Every method throws FileError for a bad file.
class Decoder {
 public:
  virtual ~Decoder() = default;

  virtual const ImageInfo& info() const = 0;

  // A huge image may come in parts, which several threads decode at once. The split depends only on the
  // file, and every pixel of every page is in exactly one part.
  virtual size_t parts() const { return 1; }
  virtual uint64_t pixels_in(size_t /*part*/) const { return uint64_t{info().width} * info().height; }

  // Gives the sink the part's pixels in info().format. Lets the sink's exceptions through.
  virtual void decode(size_t part, PixelSink& sink) = 0;

  // Complete once all parts are decoded.
  virtual std::vector<std::string> warnings() const { return {}; }
};

class MemoryBudget;

// Opens the images of one run, which share its limits. Thread-safe.
class Codecs {
 public:
  Codecs(ColorMode color, const Limits& limits);
  ~Codecs();

  // `kind` is an image kind. `source` must outlive the decoder. Only decode() may wait for memory that
  // other images hold, and it holds none once it returns.
  std::unique_ptr<Decoder> open(FileKind kind, const ByteSource& source) const;

 private:
  ColorMode color_;
  Limits limits_;
  std::unique_ptr<MemoryBudget> budget_;
};

}  // namespace histo
