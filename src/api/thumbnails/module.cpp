#include "api/thumbnails/module.hpp"

#include <algorithm>
#include <climits>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace {

constexpr int kQuality = 70;

std::vector<uint8_t> thumbnail_of(const HistoThumbnailRequest& request) {
  // A JPEG gives an eighth of its size for a fraction of the work.
  const bool reduce = request.file[0] == 0xFF && request.longer_side >= 8 * request.most_side;
  const int flags = reduce ? cv::IMREAD_REDUCED_COLOR_8 : cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR;
  cv::Mat image = cv::imdecode({request.file, static_cast<int>(request.file_bytes)}, flags);
  if (image.empty()) return {};
  if (image.depth() != CV_8U) {
    const double gain = 255 / (request.white - request.black);
    image.convertTo(image, CV_8U, gain, -request.black * gain);
  }
  const double factor = std::min(1.0, 1.0 * request.most_side / std::max(image.cols, image.rows));
  const auto scaled = [factor](int pixels) { return std::max(1, cvRound(pixels * factor)); };
  cv::resize(image, image, {scaled(image.cols), scaled(image.rows)}, 0, 0, cv::INTER_AREA);
  std::vector<uint8_t> jpeg;
  cv::imencode(".jpg", image, jpeg, {cv::IMWRITE_JPEG_QUALITY, kQuality, cv::IMWRITE_JPEG_OPTIMIZE, 1});
  return jpeg;
}

}  // namespace

size_t histo_opencv_thumbnail_1(const HistoThumbnailRequest* request, uint8_t* jpeg, size_t room) noexcept {
  if (request->file_bytes == 0 || request->file_bytes > INT_MAX) return 0;
  try {
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    const std::vector<uint8_t> bytes = thumbnail_of(*request);
    if (bytes.size() > room) return 0;
    std::ranges::copy(bytes, jpeg);
    return bytes.size();
  } catch (const std::exception&) {
    return 0;
  }
}
