#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace histo {

enum class ColorMode : uint8_t { native, rgb, gray, index };

struct ValueRange {
  double low = 0;
  double high = 0;

  friend bool operator==(const ValueRange&, const ValueRange&) = default;
};

// The options that change a result. Those that change only its speed are RunOptions.
struct CountOptions {
  ColorMode color = ColorMode::native;
  std::vector<long double> ignore;
  bool keep_nodata = false;
  std::optional<uint32_t> bins;
  std::optional<ValueRange> range;
  bool mask_alpha = false;

  friend bool operator==(const CountOptions&, const CountOptions&) = default;
};

}  // namespace histo
