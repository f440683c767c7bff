#include "count/view/taps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace histo {
namespace {

double sinc(double x) { return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi); }

// The order of the operations decides the last bit, and so is Pillow's.
double response(ResizeFilter filter, double x) {
  if (filter == ResizeFilter::lanczos) return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
  x = std::abs(x);
  if (filter == ResizeFilter::bilinear) return std::max(1 - x, 0.0);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

void set_tap(Taps& taps, uint32_t pixel, uint32_t first, std::span<const double> weights) {
  if (pixel == 0) taps.begin = first;
  taps.end = first + weights.size();
  int32_t* row = &taps.table[size_t{pixel} * taps.stride];
  *row++ = static_cast<int32_t>(first - taps.begin);
  *row++ = static_cast<int32_t>(weights.size());
  for (const double weight : weights) {
    *row++ = static_cast<int32_t>(weight * (1 << kWeightBits) + (weight < 0 ? -0.5 : 0.5));
  }
  std::ranges::copy(weights, &taps.weights[size_t{pixel} * taps.stride]);
}

void pick(Taps& taps) {
  const Taps::Request& request = taps.request;
  const double step = 1.0 * request.from / request.to;
  // Pillow multiplies for 16-bit images. For others it adds up, and its rounding adds up too.
  const bool adds_up = !request.is_gray16 && request.from != request.to;
  double sum = step / 2;
  for (uint32_t at = adds_up ? 0 : request.start; at < request.start + request.count; ++at, sum += step) {
    if (at < request.start) continue;
    const auto source = static_cast<uint32_t>(adds_up ? sum : step * (at + 0.5));
    set_tap(taps, at - request.start, std::min(source, request.from - 1), std::array{1.0});
  }
}

void weigh(Taps& taps, double scale, double reach) {
  const Taps::Request& request = taps.request;
  const double narrowing = 1 / std::max(scale, 1.0);
  std::vector<double> weights;
  for (uint32_t pixel = 0; pixel < request.count; ++pixel) {
    const double centre = (request.start + pixel + 0.5) * scale;
    const auto first = static_cast<uint32_t>(std::max(centre - reach + 0.5, 0.0));
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is Pillow's.
    const uint32_t end = std::min(static_cast<uint32_t>(centre + reach + 0.5), request.from);
    double sum = 0;
    weights.clear();
    for (uint32_t at = first; at < end; ++at) {
      sum += weights.emplace_back(response(request.filter, (at - centre + 0.5) * narrowing));
    }
    for (double& weight : weights) weight /= sum != 0 ? sum : 1;
    set_tap(taps, pixel, first, weights);
  }
}

std::shared_ptr<const Taps> make_taps(const Taps::Request& request) {
  const bool picks = request.filter == ResizeFilter::nearest || request.from == request.to;
  const double scale = 1.0 * request.from / request.to;
  const double radius = request.filter == ResizeFilter::bilinear  ? 1
                        : request.filter == ResizeFilter::bicubic ? 2
                                                                  : 3;
  const double reach = radius * std::max(scale, 1.0);
  auto taps = std::make_shared<Taps>(Taps{request, request.count});
  taps->stride = Tap::kHeadWords + (picks ? 1 : 2 * static_cast<uint32_t>(std::ceil(reach)) + 1);
  taps->table.resize(size_t{taps->stride} * request.count);
  taps->weights.resize(taps->table.size());
  picks ? pick(*taps) : weigh(*taps, scale, reach);
  return taps;
}

}  // namespace

std::shared_ptr<const Taps> Taps::of(const Request& request) {
  constexpr size_t kMostWordsKept = size_t{16} << 10;
  thread_local std::array<std::shared_ptr<const Taps>, 61> kept;
  std::shared_ptr<const Taps>& place = kept[(size_t{request.from} * 31 + request.to) % kept.size()];
  if (place && place->request == request) return place;
  std::shared_ptr<const Taps> taps = make_taps(request);
  if (taps->table.size() <= kMostWordsKept) place = taps;
  return taps;
}

}  // namespace histo
