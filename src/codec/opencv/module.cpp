#include "codec/opencv/module.hpp"

#include <climits>
#include <opencv2/imgcodecs.hpp>
#include <utility>

bool histo_opencv_decode_1(const uint8_t* file, size_t file_bytes, uint8_t* pixels, uint32_t width,
                           uint32_t height, uint32_t channels) noexcept {
  if (file_bytes > INT_MAX) return false;
  try {
    cv::Mat image(static_cast<int>(height), static_cast<int>(width), CV_8UC(static_cast<int>(channels)),
                  pixels);
    const cv::Mat decoded = cv::imdecode({file, static_cast<int>(file_bytes)}, cv::IMREAD_UNCHANGED, &image);
    if (decoded.data != pixels) return false;  // empty, or given new memory for another size
  } catch (const std::exception&) {
    return false;
  }
  const size_t bytes = size_t{width} * height * channels;
  for (size_t i = 0; i < bytes; i += channels) std::swap(pixels[i], pixels[i + 2]);  // from BGR
  return true;
}
