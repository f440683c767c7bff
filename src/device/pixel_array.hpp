#pragma once

// A caller's batch of 8 or 16-bit images, with any strides, in the memory of the host or of a GPU.

#include <cstdint>

#include "core/host_device.hpp"

namespace histo {

struct Axis {
  int64_t size = 1;
  int64_t stride = 0;  // in bytes
};

struct PixelArray {
  const uint8_t* data = nullptr;
  Axis images;
  Axis rows;
  Axis columns;
  Axis channels;
  uint8_t sample_bytes = 1;
  bool is_signed = false;

  HISTO_SHARED int64_t bins() const { return sample_bytes == 1 ? 256 : 65536; }
  HISTO_SHARED int64_t pixels() const { return rows.size * columns.size; }

  // Each row is whole pixels, back to back.
  bool has_interleaved_rows() const {
    return (channels.size == 1 || channels.stride == sample_bytes) &&
           (columns.size == 1 || columns.stride == channels.size * sample_bytes);
  }
  // The channels that each run holds, if the array is one unbroken run an image, or one a plane. Else zero.
  int64_t channels_in_run() const {
    if (rows.size != 1) return 0;
    if (has_interleaved_rows()) return channels.size;
    return columns.stride == sample_bytes ? 1 : 0;
  }
};

// A histogram has no geometry, so this undoes flips and transposes, and joins rows that touch.
inline PixelArray straightened(PixelArray array) {
  Axis& rows = array.rows;
  Axis& columns = array.columns;
  const auto face_forward = [&](Axis& axis) {
    if (axis.stride >= 0) return;
    array.data += (axis.size - 1) * axis.stride;
    axis.stride = -axis.stride;
  };
  face_forward(rows);
  face_forward(columns);
  if (columns.size == 1 || (rows.size > 1 && rows.stride < columns.stride)) {
    const Axis longer_step = columns;
    columns = rows;
    rows = longer_step;
  }
  if (rows.stride == columns.size * columns.stride) {
    columns.size *= rows.size;
    rows = {};
  }
  return array;
}

// Defined in cuda/. Queues the work on `stream`, a cudaStream_t of that GPU, and adds to `counts`: bins()
// counters for each channel of each image. `scratch` has room for a PixelSegment for each of those tables.
// The array is straightened and not empty. All the memory must stay valid until the stream has run the work.
void count_gpu_array(const PixelArray& array, int gpu, void* stream, uint64_t* counts, void* scratch);

}  // namespace histo
