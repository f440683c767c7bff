#include "bench/peers/peers.hpp"
#include "cli/bench_command.hpp"
#include "cli/cli.hpp"

namespace histo::bench::peers {

#ifndef HISTO_HAS_NVJPEG
void nvjpeg_decode(const Context&, Section&) { throw Skipped("histo_peers was built without nvJPEG"); }
#endif

namespace {

int run_peers(cli::Arguments arguments) {
  const std::vector<Experiment> experiments{
      {"cub",
       "CUB's histograms beside histo's kernels",
       {{.name = "8-bit", .title = "Gray and RGB pixels on the device", .run = cub_shallow, .only_gpu = true},
        {.name = "16-bit", .title = "16-bit pixels on the device", .run = cub_deep, .only_gpu = true}}},
      {"nvjpeg",
       "nvJPEG's decoding alone beside histo's whole job",
       {{.name = "decode",
         .title = "JPEGs a second",
         .run = nvjpeg_decode,
         .only_gpu = true,
         .needs_images = true}}}};
  return cli::run_bench_program({"histo_peers", "Measures other libraries beside histo.", experiments},
                                arguments);
}

}  // namespace
}  // namespace histo::bench::peers

int main(int argc, char** argv) { return histo::run_program(histo::bench::peers::run_peers, argc, argv); }
