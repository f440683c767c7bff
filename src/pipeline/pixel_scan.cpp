#include "pipeline/pixel_scan.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "core/error.hpp"
#include "device/staging_counter.hpp"
#include "pipeline/gpus.hpp"
#include "pipeline/workers.hpp"

namespace histo {
namespace {

constexpr size_t kLeastCpuTaskBytes = size_t{256} << 10;
constexpr size_t kMostCpuTaskBytes = size_t{16} << 20;
constexpr size_t kCpuTasksPerThread = 4;

// An image, or some of the pixels of a large one.
struct Piece {
  size_t image = 0;
  PixelSpan pixels;
  std::shared_ptr<Receipt> receipt;
};

std::vector<Piece> pieces_of(std::span<const PixelSpan> images, size_t most_bytes) {
  std::vector<Piece> pieces;
  pieces.reserve(images.size());
  for (size_t image = 0; image < images.size(); ++image) {
    const auto [format, bytes] = images[image];
    const size_t pixel_bytes = format.pixel_bytes();
    if (pixel_bytes == 0 || bytes.size() % pixel_bytes != 0) throw UsageError("an image is not whole pixels");
    const size_t step = std::max<size_t>(most_bytes / pixel_bytes, 1) * pixel_bytes;
    for (size_t at = 0; at < bytes.size(); at += step) {
      pieces.push_back({image, {format, bytes.subspan(at, std::min(step, bytes.size() - at))}});
    }
  }
  return pieces;
}

std::vector<std::span<Piece>> tasks_of(std::span<Piece> pieces, size_t most_bytes) {
  std::vector<std::span<Piece>> tasks;
  while (!pieces.empty()) {
    size_t count = 1;
    for (size_t bytes = pieces[0].pixels.bytes.size(); count < pieces.size(); ++count) {
      bytes += pieces[count].pixels.bytes.size();
      if (bytes > most_bytes) break;
    }
    tasks.push_back(pieces.first(count));
    pieces = pieces.subspan(count);
  }
  return tasks;
}

// All of their bytes, if each image follows the one before it.
std::optional<Bytes> back_to_back(std::span<const PixelSpan> images) {
  if (images.empty()) return std::nullopt;
  const uint8_t* end = images.front().bytes.data();
  for (const PixelSpan& image : images) {
    if (image.bytes.data() != end) return std::nullopt;
    end += image.bytes.size();
  }
  return Bytes(images.front().bytes.data(), end);
}

}  // namespace

class PixelScanner::Impl {
 public:
  Impl(const RunOptions& options, Timeline* timeline, const DeviceFactory& factory)
      : workers_(options.threads, {}), gpus_(options, workers_.threads(), factory, timeline) {}

  // The pieces come back in order, with their receipts complete.
  std::vector<Piece> count(std::span<const PixelSpan> images, bool wants_rows) {
    const Ring* ring = gpus_.least_busy_ring();
    const std::optional<Bytes> all = ring != nullptr ? back_to_back(images) : std::nullopt;
    const bool is_pinned = all && !all->empty() && ring->device().is_pinned(*all);
    const size_t most_bytes = is_pinned ? all->size() : task_bytes(images, ring);
    std::vector<Piece> pieces = pieces_of(images, most_bytes);
    const bool is_serial = ring != nullptr && ring->settings().batch_per_image;
    const auto tasks = tasks_of(pieces, is_serial ? SIZE_MAX : most_bytes);

    std::vector<std::vector<Ring::Ticket>> tickets(tasks.size());
    const auto run_task = [&](size_t task) {
      tickets[task] = count_pieces(tasks[task], is_pinned, wants_rows);
    };
    if (tasks.size() == 1) {
      run_task(0);
    } else {
      workers_.arena().execute([&] { tbb::parallel_for(size_t{0}, tasks.size(), run_task); });
    }
    for (const auto& some : tickets) std::ranges::for_each(some, Ring::await);
    return pieces;
  }

  void drain(Totals& totals) {
    workers_.drain(totals);
    gpus_.drain({}, Pooling({}, {}).reader(totals));
  }

 private:
  size_t task_bytes(std::span<const PixelSpan> images, const Ring* ring) const {
    // The rest of a slot is for descriptors.
    if (ring != nullptr) return ring->settings().slot_bytes / 16 * 15;
    size_t bytes = 0;
    for (const PixelSpan& image : images) bytes += image.bytes.size();
    return std::clamp(bytes / (workers_.threads() * kCpuTasksPerThread), kLeastCpuTaskBytes,
                      kMostCpuTaskBytes);
  }

  std::vector<Ring::Ticket> count_pieces(std::span<Piece> pieces, bool is_pinned, bool wants_rows) {
    const Workers::Loan worker = workers_.borrow();
    std::optional<StagingCounter> staging;
    if (Ring* ring = gpus_.least_busy_ring()) staging.emplace(*ring);
    for (Piece& piece : pieces) {
      const auto [format, bytes] = piece.pixels;
      const Pool pool = wants_rows ? Pool() : PoolKey{format};
      const bool on_gpu = staging && staging->takes(format);
      if (on_gpu && is_pinned) {
        piece.receipt = staging->add_pinned(format, bytes, pool);
        continue;
      }
      Counter& counter = on_gpu ? static_cast<Counter&>(*staging) : worker->cpu;
      counter.begin({format}, bytes.size() / format.pixel_bytes(), pool);
      counter.write(bytes, format.pixel_bytes());
      piece.receipt = counter.end();
    }
    return staging ? staging->flush() : std::vector<Ring::Ticket>();
  }

  Workers workers_;
  Gpus gpus_;
};

PixelScanner::PixelScanner(const RunOptions& options, Timeline* timeline, const DeviceFactory& factory)
    : impl_(std::make_unique<Impl>(options, timeline, factory)) {}

PixelScanner::~PixelScanner() = default;

std::vector<Group> PixelScanner::totals(std::span<const PixelSpan> images) {
  Totals totals;
  for (const Piece& piece : impl_->count(images, /*wants_rows=*/false)) {
    if (piece.receipt) totals.add_samples(piece.pixels.format, piece.receipt->counts);
  }
  for (const PixelSpan& image : images) totals.add_images(image.format, 1);
  impl_->drain(totals);
  return totals.take_groups();
}

std::vector<ImageCounts> PixelScanner::per_image(std::span<const PixelSpan> images) {
  std::vector<ImageCounts> counts(images.size());
  for (const Piece& piece : impl_->count(images, /*wants_rows=*/true)) {
    if (counts[piece.image].empty()) {
      counts[piece.image] = std::move(piece.receipt->counts);
    } else {
      merge(counts[piece.image], piece.receipt->counts);
    }
  }
  for (size_t image = 0; image < images.size(); ++image) counts[image].resize(images[image].format.channels);
  return counts;
}

}  // namespace histo
