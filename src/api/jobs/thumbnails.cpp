#include "api/jobs/thumbnails.hpp"

#include <filesystem>

#include "api/jobs/preview.hpp"
#include "api/thumbnails/loader.hpp"
#include "codec/formats.hpp"
#include "core/error.hpp"
#include "dataset/names.hpp"
#include "dataset/paths/named.hpp"
#include "io/content_hash.hpp"

namespace histo {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kSide = 128;
constexpr size_t kMostThumbnailBytes = size_t{12} << 10;
// OpenCV holds the whole file and the whole image in memory.
constexpr uint64_t kMostImageBytes = uint64_t{160} << 20;

class Thumbnailer {
 public:
  Thumbnailer(const Audit& audit, const ScanRequest& request) : audit_(audit), request_(request) {}

  Thumbnails run() {
    if (load_opencv_thumbnailer() == nullptr) return {};
    std::map<std::string, Wanted> files;
    for (const ImageFacts* image : pictured_images(audit_)) {
      if (1.0 * image->width * image->height * image->format.pixel_bytes() > kMostImageBytes) continue;
      const size_t length = outermost_file_of(image->path);
      if (length > 0)
        files[located(image->path.substr(0, length))].emplace(image->path.substr(length), image);
    }
    for (auto& [path, wanted] : files) add_from(path, wanted);
    return std::move(thumbnails_);
  }

 private:
  // By what follows the file's path in an image's.
  using Wanted = std::multimap<std::string, const ImageFacts*>;

  // From where the run was started or, if the dataset has moved with its store, from here.
  std::string located(const std::string& path) const {
    const fs::path from_run = fs::path(audit_.survey->directory) / path;
    std::error_code ignored;
    return fs::exists(from_run, ignored) ? from_run.string() : path;
  }

  // How much of the path names the image's own file, or the container that it is in; 0 if that has gone.
  size_t outermost_file_of(const std::string& path) const {
    const bool is_remote = is_url(path);
    for (size_t end = 0; end < path.size();) {
      end = std::min(path.find('/', end + 1), path.size());
      const std::string start = path.substr(0, end);
      std::error_code ignored;
      if (is_remote ? has_container_name(start) : fs::is_regular_file(located(start), ignored)) return end;
    }
    return is_remote ? path.size() : 0;
  }

  void add_from(const std::string& file, Wanted& wanted) try {
    InputSpec spec{.paths = {file}, .helper = request_.inputs.helper, .has_image_name = has_image_name};
    spec.choice = {
        .nested = true, .axes = request_.inputs.choice.axes, .column = request_.inputs.choice.column};
    const auto lister = list_inputs(spec, request_.run.limits, request_.cancel);
    for (std::optional<Input> input; !wanted.empty() && (input = lister->next());) {
      const auto [first, last] =
          wanted.equal_range(input->path.substr(std::min(file.size(), input->path.size())));
      for (auto image = first; image != last && input->is_readable(); ++image) add(*image->second, *input);
      wanted.erase(first, last);
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    // It has gone, or is a URL that this program does not read.
  }

  void add(const ImageFacts& image, const Input& input) {
    if (thumbnails_.contains(&image)) return;
    const std::vector<uint8_t> file = bytes_of(input);
    if (file.empty() || hash_of(MemorySource(file)) != image.content) return;
    const ValueRange scale = audit_.scales.at(image.format);
    std::string jpeg = image.format.channels <= 4 ? jpeg_of(file, image, scale) : "";
    if (jpeg.empty()) jpeg = jpeg_of(preview_of(file, scale, request_), image, scale);
    if (!jpeg.empty()) thumbnails_[&image] = std::move(jpeg);
  }

  static std::string jpeg_of(Bytes file, const ImageFacts& image, ValueRange scale) {
    const HistoThumbnailRequest request{file.data(), file.size(), std::max(image.width, image.height),
                                        kSide,       scale.low,   scale.high};
    std::string jpeg(kMostThumbnailBytes, '\0');
    jpeg.resize(load_opencv_thumbnailer()(&request, reinterpret_cast<uint8_t*>(jpeg.data()), jpeg.size()));
    return jpeg;
  }

  static std::vector<uint8_t> bytes_of(const Input& input) {
    try {
      const auto source = open_input(input).bytes;
      std::vector<uint8_t> bytes(source->size() <= kMostImageBytes ? source->size() : 0);
      source->read_at(0, bytes);
      return bytes;
    } catch (const FileError&) {
      return {};
    }
  }

  const Audit& audit_;
  const ScanRequest& request_;
  Thumbnails thumbnails_;
};

}  // namespace

Thumbnails thumbnails_for(const Audit& audit, const ScanRequest& request) {
  return Thumbnailer(audit, request).run();
}

}  // namespace histo
