#include "bench/experiments/experiments.hpp"

// A build without the toolkit has no GPU to run these on, and does not compile them.
#ifdef HISTO_HAS_CUDA
#define ON_GPU(function) .run = (function), .only_gpu = true
#else
#define ON_GPU(function) .only_gpu = true
#endif

namespace histo::bench {

std::span<const Experiment> experiments() {
  static const std::vector<Experiment> all{
      {"modes",
       "Images a second on the CPU and in the serial, bulk and streams modes",
       {{.name = "small", .title = "Gray 256x256 images from pinned memory", .run = modes::small_images},
        {.name = "sizes", .title = "Gray images of each size", .run = modes::sizes},
        {.name = "counts", .title = "More and more gray 256x256 images", .run = modes::counts},
        {.name = "pageable", .title = "Gigabytes of pixels in ordinary memory", .run = modes::pageable},
        {.name = "tuning",
         .title = "--batch-bytes and --streams, from ordinary memory",
         ON_GPU(modes::tuning)},
        {.name = "files", .title = "Your files, end to end", .run = modes::files, .needs_images = true},
        {.name = "decoded",
         .title = "Your images, already decoded",
         .run = modes::decoded,
         .needs_images = true}}},
      {"kernel",
       "The histogram kernel against the GPU's read bandwidth",
       {{.name = "data", .title = "A histogram an image, by channels and kind of data", ON_GPU(kernel::data)},
        {.name = "threads", .title = "By threads a block", ON_GPU(kernel::threads)},
        {.name = "atomics", .title = "Global against shared-memory atomics", ON_GPU(kernel::atomics)},
        {.name = "16-bit", .title = "16-bit samples against the bus that feeds them", ON_GPU(kernel::deep)}}},
      {"memcpy",
       "Copies between host and GPU, from 8 B to 1 GiB",
       {{.name = "sizes", .title = "By size, direction and kind of memory", ON_GPU(copies::sizes)},
        {.name = "plain",
         .title = "Pinned bandwidth against a plain cudaMemcpy loop",
         ON_GPU(copies::plain_loop)},
        {.name = "pieces", .title = "Many small copies against one large one", ON_GPU(copies::pieces)}}},
      {"memory",
       "Pageable, pinned, registered, mapped and managed memory",
       {{.name = "histogram", .title = "The histogram in each kind of memory", ON_GPU(memory::histogram)},
        {.name = "matrix", .title = "A matrix product in each kind of memory", ON_GPU(memory::matrix)},
        {.name = "migrations",
         .title = "Migrations of managed memory",
         ON_GPU(memory::migrations),
         .own_process = true}}},
      {"streams",
       "Work in segments on several streams against the same work in one piece",
       {{.name = "addition", .title = "Vector addition", ON_GPU(streams::addition)},
        {.name = "histogram", .title = "The histogram", ON_GPU(streams::histogram)}}},
      {"overlap",
       "How much copying hides behind kernels",
       {{.name = "order", .title = "Issue order and the default stream", ON_GPU(overlap::order)},
        {.name = "readback",
         .title = "Reading every result back against reducing on the GPU",
         ON_GPU(overlap::readback)}}},
      {"launch",
       "The cost of launches, and of starting and ending CUDA",
       {{.name = "updates", .title = "1,000 updates of an array", ON_GPU(launch::updates)},
        {.name = "start",
         .title = "CUDA's start-up and tear-down",
         ON_GPU(launch::life),
         .own_process = true}}},
      {"alloc",
       "malloc and CUDA's allocators, on one thread and on all",
       {{.name = "sizes", .title = "One allocation and its release", .run = alloc::sizes}}},
      {"offload",
       "From what size the GPU beats the CPU",
       {{.name = "sizes",
         .title = "CPU against GPU as the work grows",
         .run = offload::sizes,
         .own_process = true}}},
  };
  return all;
}

}  // namespace histo::bench
