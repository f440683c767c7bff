#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "codec/format.hpp"
#include "codec/memory_budget.hpp"

namespace histo {

// What the decoders of all formats share: the header's facts, the limits and the warnings.
class FormatDecoder : public Decoder {
 public:
  const ImageInfo& info() const override { return info_; }
  std::vector<std::string> warnings() const override;

 protected:
  // Sizes come from untrusted headers. In this type their products cannot overflow.
  using Amount = double;

  explicit FormatDecoder(const DecodeSettings& settings) : settings_(settings) {}

  // Fills in info_, or refuses an image that is empty or past the limits.
  void describe(PixelFormat format, uint32_t width, uint32_t height);
  void check_pixels(Amount pixels) const;
  void check_bands(uint32_t bands) const;
  // Declares, while the header is read, the memory that one call of decode() takes.
  void need_memory(Amount bytes);
  [[nodiscard]] MemoryBudget::Lease lease_memory() const { return {*settings_.budget, memory_}; }

  // Thread-safe. A warning is kept once.
  void warn(const std::string& warning);
  void warn_of_animation() { warn("an animation: only its first frame is counted"); }
  void warn_of_partial_frame() { warn("the frame does not fill its canvas: only the frame is counted"); }

  const DecodeSettings settings_;
  ImageInfo info_;

 private:
  uint64_t memory_ = 0;
  mutable std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;
};

// A Format's `open`.
template <typename Kind>
std::unique_ptr<Decoder> open_as(const ByteSource& source, const DecodeSettings& settings) {
  return std::make_unique<Kind>(source, settings);
}

// Uninitialised, so that pages are touched only as data really arrives.
using Buffer = std::unique_ptr<uint8_t[]>;
inline Buffer make_buffer(size_t bytes) { return std::make_unique_for_overwrite<uint8_t[]>(bytes); }

[[noreturn]] void throw_ends_early(std::string_view format, uint64_t row, uint64_t rows);

}  // namespace histo
