#pragma once

#include "codec/codecs.hpp"
#include "codec/gpu_decoder.hpp"
#include "device/staging_counter.hpp"
#include "pipeline/gpus.hpp"
#include "pipeline/look_ahead.hpp"
#include "pipeline/pace.hpp"

namespace histo {

// An image file whose first bytes have been read.
struct ImageFile {
  const Format& format;
  const ByteSource& source;
  const Companions& companions;
};

// Decides whether CUDA is worth starting, how large a job is, and who decodes and who counts each image.
// Thread-safe, but for next_job().
class Router {
 public:
  struct JobRoute {
    Ring* ring = nullptr;  // the GPU that its files may go to
    size_t files = 0;
  };

  // For as long as it lives, a thread decodes an image that the GPU was too busy for.
  struct EndTurn {
    void operator()(std::atomic<unsigned>* turns) const { --*turns; }
  };
  using CpuTurn = std::unique_ptr<std::atomic<unsigned>, EndTurn>;

  struct Route {
    std::unique_ptr<GpuPlan> plan;  // without one, the CPU decodes
    CpuTurn turn;
  };

  Router(Gpus& gpus, const Codecs& codecs, const CountOptions& counting, const RunOptions& run,
         unsigned threads, double seconds_worth_a_gpu);

  bool is_undecided() const { return is_undecided_; }
  JobRoute next_job(const LookAhead::Status& listing);
  void note_job(const JobRoute& route, double seconds, uint64_t bytes_staged);

  // A file up to this size is read whole. Larger ones are left for their decoders to stream.
  uint64_t whole_file_bytes(const Format& format, const Ring* ring) const;
  // Whether a file that a GPU will take as it is had better be read straight into a slot.
  bool reads_into_slot(const Ring& ring, uint64_t file_bytes) const;
  // Gives the ring for a large file that is worth a GPU, alone or with those before it, and waits for that to
  // start.
  Ring* ring_for_huge(const ImageFile& file);
  // `staging` is null in a job without a GPU.
  Route route(const ImageFile& file, const StagingCounter* staging);
  // Of pixels that the CPU decodes.
  bool gpu_counts(const ImageInfo& image, const StagingCounter* staging) const;
  void note_cpu_decode(const ImageFile& file, double seconds);

 private:
  std::unique_ptr<GpuPlan> plan_for(const ImageFile& file) const;
  bool is_worth_a_gpu(double thread_seconds) const {
    return thread_seconds / threads_ >= seconds_worth_a_gpu_;
  }

  Gpus& gpus_;
  const Codecs& codecs_;
  const CountOptions& counting_;
  const bool gpu_may_decode_;
  const unsigned threads_;
  const double seconds_worth_a_gpu_;
  Pace cpu_pace_;
  Pace gpu_pace_;
  std::atomic<unsigned> cpu_turns_ = 0;
  std::atomic<double> seconds_of_large_files_ = 0;  // by their sizes
  // While the GPU is undecided:
  std::atomic<bool> is_undecided_;
  std::atomic<uint64_t> files_loaded_ = 0;
  std::atomic<double> seconds_saved_ = 0;  // had it been there for those files
};

}  // namespace histo
