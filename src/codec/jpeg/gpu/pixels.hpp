#pragma once

// The last stage: upsamples the planes, converts the colours and counts. The pixels exist only in registers.

#include "codec/jpeg/gpu/idct.hpp"
#include "core/luma.hpp"

namespace histo::jpeg {

// Reads runs of kBlockSide samples of a plane at the image's size, with libjpeg-turbo's "fancy" upsampling.
class PlaneReader {
 public:
  using Run = int32_t[kBlockSide];

  HISTO_SHARED PlaneReader(const Frame& frame, const Memory& memory, uint32_t c)
      : samples_(frame.components[c].plane.in(memory)),
        pitch_(frame.components[c].pitch),
        sample_width_(c != 0 ? frame.chroma_width : 1),
        sample_height_(c != 0 ? frame.chroma_height : 1),
        half_width_(sample_width_ == 2),
        half_height_(sample_height_ == 2),
        last_column_((frame.width - 1) >> (half_width_ ? 1 : 0)),
        last_row_((frame.height - 1) >> (half_height_ ? 1 : 0)) {}

  // `x` is a multiple of kBlockSide.
  HISTO_SHARED void read(uint32_t x, uint32_t y, Run& run) const {
    // The library blends only halved planes, and not the narrowest.
    if (sample_width_ > 2 || sample_height_ > 2 || (half_width_ && last_column_ < 2))
      return repeat(x, y, run);
    const uint32_t near = half_height_ ? y / 2 : y;
    const uint32_t far = y % 2 != 0 ? lesser(near + 1, last_row_) : greater(near, 1U) - 1;
    if (half_width_) return read_wide(x / 2, row(near), half_height_ ? row(far) : row(near), run);
    unpack(row(near) + x, run);
    if (!half_height_) return;
    Run beyond;
    unpack(row(far) + x, beyond);
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide; ++i)
      run[i] = (3 * run[i] + beyond[i] + 1 + static_cast<int32_t>(y % 2)) >> 2;
  }

 private:
  HISTO_SHARED const uint8_t* row(uint32_t y) const { return samples_ + size_t{y} * pitch_; }

  HISTO_SHARED static void unpack(const uint8_t* samples, Run& run) {
    const uint64_t packed = *reinterpret_cast<const uint64_t*>(samples);
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide; ++i) run[i] = static_cast<int32_t>(packed >> (8 * i) & 0xFFU);
  }

  HISTO_SHARED void repeat(uint32_t x, uint32_t y, Run& run) const {
    const uint8_t* samples = row(y / sample_height_);
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide; ++i) run[i] = samples[(x + i) / sample_width_];
  }

  HISTO_SHARED void read_wide(uint32_t first, const uint8_t* near, const uint8_t* far, Run& run) const {
    // Four columns and a neighbour on either side, each blended vertically and four times too large.
    int32_t columns[kBlockSide / 2 + 2];
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide / 2 + 2; ++i) {
      const uint32_t column = lesser(greater(first + i, 1U) - 1, last_column_);
      columns[i] = 3 * near[column] + far[column];
    }
    const int32_t even_rounding = half_height_ ? 8 : 4;
    const int32_t odd_rounding = half_height_ ? 7 : 8;
    HISTO_UNROLL
    for (uint32_t i = 0; i < kBlockSide / 2; ++i) {
      run[2 * i] = (3 * columns[i + 1] + columns[i] + even_rounding) >> 4;
      run[2 * i + 1] = (3 * columns[i + 1] + columns[i + 2] + odd_rounding) >> 4;
    }
  }

  const uint8_t* samples_;
  uint32_t pitch_;
  uint32_t sample_width_;  // in pixels
  uint32_t sample_height_;
  bool half_width_;
  bool half_height_;
  uint32_t last_column_;  // edges repeat the last real sample, not the padding
  uint32_t last_row_;
};

struct Rgb {
  uint32_t red;
  uint32_t green;
  uint32_t blue;

  HISTO_SHARED static Rgb of_ycbcr(int32_t y, int32_t cb, int32_t cr) {
    constexpr int32_t kHalf = 1 << 15;
    cb -= 128;
    cr -= 128;
    return {clamp_to_byte(y + ((91881 * cr + kHalf) >> 16)),
            clamp_to_byte(y + ((kHalf - 22554 * cb - 46802 * cr) >> 16)),
            clamp_to_byte(y + ((116130 * cb + kHalf) >> 16))};
  }

  HISTO_SHARED uint32_t gray() const { return luma_of(red, green, blue); }
};

struct CountPixels {
  static constexpr const char* kName = "kernel JPEG count";
  static constexpr Split kSplit = kPixelRuns;
  static constexpr uint32_t kBins = 256;
  struct Shared {
    uint32_t counts[kMaxComponents * kBins];
  };

  template <typename Team, typename Job>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& shared) const {
    if (job.head.target.is_rejected(memory)) return;
    team.each([&](uint32_t thread) {
      for (uint32_t key = thread; key < kMaxComponents * kBins; key += kTeamSize) shared.counts[key] = 0;
    });
    team.each(
        [&](uint32_t thread) { count_runs(team, job.frame, share * kRunsInTeam + thread, memory, shared); });
    team.each([&](uint32_t thread) {
      for (uint32_t key = thread; key < job.frame.channels * kBins; key += kTeamSize) {
        // A gray image that is counted as RGB has the same counts three times.
        const uint32_t count = shared.counts[job.frame.component_count == 1 ? key % kBins : key];
        if (count != 0) job.head.target.add(team, memory, key, count);
      }
    });
  }

  template <typename Team>
  HISTO_SHARED static void count_runs(const Team& team, const Frame& frame, uint32_t first_run,
                                      const Memory& memory, Shared& shared) {
    const uint32_t width = frame.width;
    const bool has_color = frame.component_count != 1;
    const bool is_ycbcr = frame.is_ycbcr;
    const bool to_gray = frame.channels == 1;
    const uint32_t runs_across = divide_up(width, kBlockSide);
    const uint32_t end = lesser(first_run + kRunsInTeam, runs_across * frame.height);
    const PlaneReader planes[] = {{frame, memory, 0}, {frame, memory, 1}, {frame, memory, 2}};

    for (uint32_t run = first_run; run < end; run += kTeamSize) {
      const uint32_t x = run % runs_across * kBlockSide;
      const uint32_t y = run / runs_across;
      PlaneReader::Run a;
      planes[0].read(x, y, a);
      if (!has_color) {
        HISTO_UNROLL
        for (uint32_t i = 0; i < kBlockSide; ++i) {
          if (x + i < width) team.add(shared.counts[a[i]], 1U);
        }
        continue;
      }
      PlaneReader::Run b;
      PlaneReader::Run c;
      planes[1].read(x, y, b);
      planes[2].read(x, y, c);
      HISTO_UNROLL
      for (uint32_t i = 0; i < kBlockSide; ++i) {
        if (x + i >= width) continue;
        const Rgb pixel = is_ycbcr ? Rgb::of_ycbcr(a[i], b[i], c[i])
                                   : Rgb{static_cast<uint32_t>(a[i]), static_cast<uint32_t>(b[i]),
                                         static_cast<uint32_t>(c[i])};
        team.add(shared.counts[to_gray ? pixel.gray() : pixel.red], 1U);
        if (to_gray) continue;
        team.add(shared.counts[kBins + pixel.green], 1U);
        team.add(shared.counts[2 * kBins + pixel.blue], 1U);
      }
    }
  }
};

// In its place, for an image that is resized or cropped.
struct StorePixels {
  static constexpr const char* kName = "kernel JPEG store";
  static constexpr ViewSplit kSplit = kStoredPixels;
  struct Shared {};

  template <typename Team, typename Job>
  HISTO_SHARED void operator()(const Team& team, const Job& job, uint32_t share, const Memory& memory,
                               Shared& /*shared*/) const {
    if (job.head.target.is_rejected(memory)) return;
    team.each([&](uint32_t thread) { store_runs(job.frame, share * kRunsInTeam + thread, memory); });
  }

  HISTO_SHARED static void store_runs(const Frame& frame, uint32_t first_run, const Memory& memory) {
    const ViewJob view = frame.view;
    const bool has_color = frame.component_count != 1;
    const bool is_ycbcr = has_color && frame.is_ycbcr;
    const bool to_gray = has_color && frame.channels == 1;
    const uint32_t runs_across = divide_up(frame.width, kBlockSide);
    const uint32_t end = lesser(first_run + kRunsInTeam, runs_across * frame.height);
    const PlaneReader planes[] = {{frame, memory, 0}, {frame, memory, 1}, {frame, memory, 2}};

    for (uint32_t run = first_run; run < end; run += kTeamSize) {
      const uint32_t x = run % runs_across * kBlockSide;
      const uint32_t y = run / runs_across;
      if (!view.needs(x, kBlockSide, y)) continue;
      PlaneReader::Run a;
      PlaneReader::Run b{};
      PlaneReader::Run c{};
      planes[0].read(x, y, a);
      if (has_color) planes[1].read(x, y, b);
      if (has_color) planes[2].read(x, y, c);
      HISTO_UNROLL
      for (uint32_t i = 0; i < kBlockSide; ++i) {
        const Rgb pixel =
            is_ycbcr ? Rgb::of_ycbcr(a[i], b[i], c[i])
                     : Rgb{static_cast<uint32_t>(a[i]), static_cast<uint32_t>(has_color ? b[i] : a[i]),
                           static_cast<uint32_t>(has_color ? c[i] : a[i])};
        view.store(memory, x + i, y,
                   to_gray ? pixel.gray() : pixel.red | pixel.green << 8 | pixel.blue << 16);
      }
    }
  }
};

}  // namespace histo::jpeg
