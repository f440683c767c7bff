#include "api/jobs/thumbnails.hpp"

#include <filesystem>

#include "api/thumbnails/loader.hpp"
#include "core/error.hpp"
#include "dataset/lister.hpp"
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
  Thumbnailer(const Audit& audit, const std::atomic<bool>* cancel) : audit_(audit), cancel_(cancel) {}

  Thumbnails run() {
    std::map<std::string, Wanted> archives;
    for (const ImageFacts* image : pictured_images(audit_)) {
      const std::string root = located(image->path.substr(0, std::max(image->root_length, 1U) - 1));
      if (std::error_code ignored; image->root_length > 0 && fs::is_regular_file(root, ignored)) {
        archives[root].emplace(image->path.substr(image->root_length), image);
      } else {
        add(*image, {.path = located(image->path)});
      }
    }
    for (auto& [path, members] : archives) add_members(path, members);
    return std::move(thumbnails_);
  }

 private:
  using Wanted = std::multimap<std::string, const ImageFacts*>;

  // From where the run was started or, if the dataset has moved with its store, from here.
  std::string located(const std::string& path) const {
    const fs::path from_run = fs::path(audit_.survey->directory) / path;
    std::error_code ignored;
    return fs::exists(from_run, ignored) ? from_run.string() : path;
  }

  void add_members(const std::string& archive, Wanted& members) {
    const auto lister = list_inputs({{archive}}, {.image_memory = kMostImageBytes});
    for (std::optional<Input> input; !members.empty() && (input = lister->next());) {
      stop_if_cancelled();
      const auto [first, last] = members.equal_range(input->path.substr(input->root_length));
      for (auto member = first; member != last; ++member) add(*member->second, *input);
      members.erase(first, last);
    }
  }

  void add(const ImageFacts& image, const Input& input) {
    stop_if_cancelled();
    const double image_bytes = 1.0 * image.width * image.height * image.format.pixel_bytes();
    if (thumbnails_.contains(&image) || image_bytes > kMostImageBytes || image.format.channels > 4) return;
    const OpenCvThumbnail make_thumbnail = load_opencv_thumbnailer();
    const std::vector<uint8_t> file = make_thumbnail != nullptr ? bytes_of(input) : std::vector<uint8_t>();
    if (file.empty() || hash_of(MemorySource(file)) != image.content) return;
    const ValueRange scale = audit_.scales.at(image.format);
    const HistoThumbnailRequest request{file.data(), file.size(), std::max(image.width, image.height),
                                        kSide,       scale.low,   scale.high};
    std::string jpeg(kMostThumbnailBytes, '\0');
    jpeg.resize(make_thumbnail(&request, reinterpret_cast<uint8_t*>(jpeg.data()), jpeg.size()));
    if (!jpeg.empty()) thumbnails_[&image] = std::move(jpeg);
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

  void stop_if_cancelled() const {
    if (cancel_ != nullptr && *cancel_) throw Cancelled();
  }

  const Audit& audit_;
  const std::atomic<bool>* cancel_;
  Thumbnails thumbnails_;
};

}  // namespace

Thumbnails thumbnails_for(const Audit& audit, const std::atomic<bool>* cancel) {
  return Thumbnailer(audit, cancel).run();
}

}  // namespace histo
