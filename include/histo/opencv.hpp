#pragma once

// For programs that use OpenCV. libhisto itself does not need it.

#include <opencv2/core/mat.hpp>
#include <stdexcept>

#include "histo/histo.hpp"

namespace histo {

// A view of an image of 8 or 16-bit integers, which may be a part of a larger one. The channels keep the
// matrix's order, which is blue, green, red after cv::imread.
inline Pixels pixels_of(const cv::Mat& image) {
  constexpr std::array<Pixels::Type, 4> kTypes{Pixels::Type::u8, Pixels::Type::i8, Pixels::Type::u16,
                                               Pixels::Type::i16};
  if (image.dims != 2 || image.depth() > CV_16S) {
    throw std::invalid_argument("histo takes a cv::Mat of two dimensions, with 8 or 16-bit integers");
  }
  const auto bytes = [](size_t count) { return static_cast<int64_t>(count); };
  return {image.data,
          kTypes.at(image.depth()),
          {1, image.rows, image.cols, image.channels()},
          {{0, bytes(image.step[0]), bytes(image.elemSize()), bytes(image.elemSize1())}}};
}

inline std::vector<uint64_t> count(const cv::Mat& image, const Options& options = {}) {
  return count(pixels_of(image), options);
}

}  // namespace histo
